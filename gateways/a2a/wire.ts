// A2A 1.0 as JSON, as far as refold writes it. The SDK's own objects differ, and `fromJSON` makes them from these.

export type WireState =
  | 'TASK_STATE_SUBMITTED'
  | 'TASK_STATE_WORKING'
  | 'TASK_STATE_INPUT_REQUIRED'
  | 'TASK_STATE_COMPLETED'
  | 'TASK_STATE_FAILED'
  | 'TASK_STATE_CANCELED';

export type WirePart = ({ text: string } | { data: unknown } | { raw: string } | { url: string }) & {
  mediaType?: string;
  filename?: string;
};

export type TaskIds = { taskId: string; contextId: string };

export type WireMessage = TaskIds & {
  messageId: string;
  role: 'ROLE_USER' | 'ROLE_AGENT';
  parts: WirePart[];
  referenceTaskIds?: string[];
  extensions?: string[];
  metadata?: Record<string, unknown>;
};

export type WireStatus = { state: WireState; message?: WireMessage; timestamp: string };

export type WireArtifact = { artifactId: string; name: string; parts: WirePart[] };

export type WireTask = {
  id: string;
  contextId: string;
  status: WireStatus;
  artifacts?: WireArtifact[];
  history?: WireMessage[];
};

/** One event of a stream, or the body of one push. */
export type WireUpdate =
  | { task: WireTask }
  | { statusUpdate: TaskIds & { status: WireStatus } }
  | { artifactUpdate: TaskIds & { artifact: WireArtifact; append: boolean; lastChunk: boolean } };
