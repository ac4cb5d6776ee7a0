import type { JsonObject } from './json.ts';
import type { Message } from './message.ts';

export type OfferedTool = { name: string; description: string; inputSchema: JsonObject };

/** What a model is asked. It is never stored: it is rebuilt from the thread, the run and the definition. */
export type ModelRequest = {
  /** Empty for none. It already tells the model of `outputSchema`. */
  system: string;
  /** Every call is followed by its result. */
  messages: readonly Message[];
  tools: readonly OfferedTool[];
  outputSchema?: JsonObject;
};
