import type { z } from 'zod';
import type { AgentLoopConfig, Definition } from '../../definition/definition.ts';
import type { Route } from '../../delegation/events.ts';
import type { Json } from '../../json.ts';
import type { Failure, RunEvent } from '../events.ts';
import type { Run, Step } from '../state.ts';

type Given = { definition: Definition; config: AgentLoopConfig; route?: Route; taskInput?: Json };

/** A tool that the Run carries out itself, within the decision that lets the call through. */
export type BuiltIn<Input = unknown> = {
  description: string;
  input: z.ZodType<Input>;
  /** Why the agent cannot make this call at all, if so. */
  againstConfig?(config: AgentLoopConfig, input: Input): Failure | undefined;
  /** Why the run's plan does not allow this call, if so. */
  againstPlan?(run: Run, input: Input): Failure | undefined;
  /** Ends the call, or makes it wait. */
  begin(run: Run, step: Step, input: Input, at: string, given: Given): RunEvent[];
};
