export { replay } from './replay.ts';
export { type ScriptedModel, scriptedModel } from './scripted-model.ts';
export type { ScriptedReply } from './scripted-reply.ts';
export type { ScriptedRequest } from './scripted-request.ts';
export { type TestApp, testApp } from './test-app.ts';
