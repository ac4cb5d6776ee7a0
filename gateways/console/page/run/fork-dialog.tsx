import { useLayoutEffect, useRef } from 'preact/hooks';
import { post, runPath } from '../api/client.ts';
import { useAction, useData } from '../api/hooks.ts';
import type { Attempt, ModelRequest } from '../api/shapes.ts';
import { withFields } from '../parts/controls.tsx';
import { asJson, parsedJson } from '../parts/format.ts';
import { Icon } from '../parts/icon.tsx';
import { Problem } from '../parts/states.tsx';
import { linkTo } from '../place.ts';
import { parentKeyOf, type Row } from './rows.ts';

/** A text area gives its lines back with other endings. */
const isSame = (one: string, other: string): boolean => one.replace(/\r\n?/g, '\n') === other.replace(/\r\n?/g, '\n');

/** What the user has left as it was is not sent. */
const ifChanged = (text: string | undefined, before: string): string | undefined =>
  text?.trim() && !isSame(text, before) ? text : undefined;

/** Those of the loop that the step is in, as far as the run's requests tell them. */
function useInstructions({ runId, step: { step_key, step_type, inherited } }: Row): string {
  const hasRequest = step_type === 'model' && !inherited;
  const { data } = useData<ModelRequest>(runPath(runId, '/request', hasRequest ? { step_key } : {}));
  return data && `${step_key}/`.startsWith(`${parentKeyOf(data)}/`) ? data.instructions : '';
}

export function ForkDialog({ row, attempt, onClose }: { row: Row; attempt: Attempt; onClose(): void }) {
  const { runId, step } = row;
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const { perform, error } = useAction();
  const instructions = useInstructions(row);
  const isText = typeof attempt.output === 'string';
  const result = isText ? String(attempt.output) : asJson(attempt.output);

  const fork = withFields((fields) =>
    perform(async () => {
      const edited = ifChanged(fields.result, result);
      const { run_id } = await post<{ run_id: string }>(runPath(runId, '/fork'), {
        step: step.step_key,
        instructions: ifChanged(fields.instructions, instructions),
        model: fields.model?.trim() || undefined,
        result: isText || edited === undefined ? edited : parsedJson(edited, 'The result'),
        code: fields.code,
        allow_tools: fields.tools?.match(/[^\s,]+/g) ?? undefined,
      });
      location.assign(linkTo('compare', { id: run_id }));
    }),
  );

  return (
    <dialog ref={dialog} class="card" aria-label="Fork" onClose={onClose}>
      <form class="form" onSubmit={fork}>
        <h2>
          Fork from <span class="code">{step.step_key}</span>
        </h2>
        <p class="quiet">Earlier steps come from the record, and cost nothing. The original stays as it is.</p>
        <label>
          Instructions
          <textarea name="instructions" defaultValue={instructions} placeholder="As before" />
        </label>
        <label>
          Result of this step
          <textarea name="result" class={isText ? undefined : 'code'} defaultValue={result} />
          <small>If you change it, the fork goes on from yours.</small>
        </label>
        <div class="pair">
          <label>
            Model
            <input
              name="model"
              placeholder={attempt.model ? `${attempt.provider}/${attempt.model}` : 'provider/model'}
            />
          </label>
          <label>
            Code
            <select name="code">
              <option value="pinned">As the run was pinned to</option>
              <option value="current">Today's</option>
            </select>
          </label>
        </div>
        <label>
          Tools that may run for real
          <input name="tools" placeholder="None" autocomplete="off" />
          <small>Any other tool with side effects is answered from the record, or refused.</small>
        </label>
        <Problem message={error?.message} />
        <div class="actions">
          <button type="submit" class="primary">
            <Icon name="fork" /> Fork
          </button>
          <button type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
        </div>
      </form>
    </dialog>
  );
}
