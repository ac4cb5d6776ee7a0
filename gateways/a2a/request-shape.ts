import { z } from 'zod';

// The SDK coerces what it reads: an object for a text becomes "[object Object]", and broken base64 some other bytes. So
// the types are checked first, in one shape that covers both bindings and both versions.

/** ProtoJSON takes each name in snake case too. */
const spellings = (name: string): string[] => [name, name.replace(/[A-Z]/g, '_$&').toLowerCase()];

const fields = (shape: Record<string, z.ZodType>): z.ZodType =>
  z.object(
    Object.fromEntries(
      Object.entries(shape).flatMap(([name, schema]) => spellings(name).map((spelt) => [spelt, schema.nullish()])),
    ),
  );

const Text = z.string();
const Texts = z.array(Text);
const Record = z.object({});
const Base64 = Text.regex(/^[\w+/\r\n-]*={0,2}\s*$/, 'must be base64');
const Count = z.union([z.int().min(0), Text.regex(/^\d+$/)], 'must be a whole number from 0');

const File = fields({ bytes: Base64, uri: Text, fileWithBytes: Base64, fileWithUri: Text, mimeType: Text, name: Text });

const Part = z
  .looseObject({
    kind: Text.optional(),
    text: Text.nullish(),
    raw: Base64.nullish(),
    url: Text.nullish(),
    file: File.optional(),
    filename: Text.nullish(),
    mediaType: Text.nullish(),
    media_type: Text.nullish(),
    metadata: Record.nullish(),
  })
  .refine(
    (part) => ['text', 'raw', 'url', 'data', 'file'].filter((name) => (part[name] ?? null) !== null).length === 1,
    'must have exactly one of text, data and a file',
  )
  .refine((part) => part.kind === undefined || (part[part.kind] ?? null) !== null, 'lacks what its kind names');

const Message = fields({
  messageId: Text,
  taskId: Text,
  contextId: Text,
  parts: z.array(Part),
  content: z.array(Part),
  metadata: Record,
  extensions: Texts,
  referenceTaskIds: Texts,
});

const PUSH_CONFIG = {
  id: Text,
  taskId: Text,
  tenant: Text,
  url: Text,
  token: Text,
  authentication: fields({ scheme: Text, schemes: Texts, credentials: Text }),
};
const PushConfig = fields(PUSH_CONFIG);

export const QueryShape = fields({ includeArtifacts: z.enum(['true', 'false']), pageToken: Text });

export const RequestShape = fields({
  ...PUSH_CONFIG,
  statusTimestampAfter: Text,
  contextId: Text,
  message: Message,
  configuration: fields({
    acceptedOutputModes: Texts,
    historyLength: Count,
    blocking: z.boolean(),
    returnImmediately: z.boolean(),
    taskPushNotificationConfig: PushConfig,
    pushNotificationConfig: PushConfig,
    pushNotification: PushConfig,
  }),
  pushNotificationConfig: PushConfig,
  historyLength: Count,
  pageSize: Count,
  pageToken: Text,
  includeArtifacts: z.boolean(),
});
