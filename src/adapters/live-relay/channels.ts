/** Messages between nodes. Any of them may be lost, late or repeated. */
export interface Channels {
  /** Rejects if the message may not have gone. */
  send(channel: string, text: string): Promise<void>;
  close(): Promise<void>;
}

export type Hearing = {
  channels: string[];
  onMessage(text: string): void;
  /** Called each time that the channels are listened to again, since messages were lost before that. */
  onListening(): void;
};

/** It returns at once, and keeps trying to connect until it is closed. */
export type OpenChannels = (hearing: Hearing) => Channels;
