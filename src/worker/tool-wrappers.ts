import type { ToolCall, Wrapper } from '../authoring/agent.ts';
import { type Settled, settle } from './user-code.ts';

/** However the wrappers use `next`, the tool runs at most once, never after they are done, and is waited for. */
export async function throughWrappers(
  wrappers: readonly Wrapper[],
  copyOfCall: () => ToolCall,
  runTool: () => Promise<Settled>,
): Promise<Settled> {
  if (wrappers.length === 0) return runTool();
  let tool: Promise<Settled> | undefined;
  let wrappersAreDone = false;

  async function enter(depth: number): Promise<unknown> {
    const wrapper = wrappers[depth];
    if (wrapper) return wrapper(copyOfCall(), () => next(depth + 1));
    if (wrappersAreDone && !tool) throw new Error('next() was called after the wrapper had returned.');
    tool ??= runTool();
    const settled = await tool;
    if ('thrown' in settled) throw settled.thrown;
    return settled.value;
  }

  function next(depth: number): Promise<unknown> {
    const result = enter(depth);
    // A wrapper that does not await next() must not bring the process down.
    result.catch(() => {});
    return result;
  }

  const settled = await settle(() => enter(0));
  wrappersAreDone = true;
  await tool;
  return settled;
}
