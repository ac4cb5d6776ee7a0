import type { ComponentChildren } from 'preact';
import { useEffect } from 'preact/hooks';
import { useAgents } from '../api/hooks.ts';

export function Heading({ title, children }: { title: string; children?: ComponentChildren }) {
  useEffect(() => {
    document.title = `${title} · refold`;
  }, [title]);
  return (
    <header class="heading">
      <h1>{title}</h1>
      {children}
    </header>
  );
}

type ChoiceProps = { label: string; value?: string; options: Record<string, string>; onChange(value: string): void };

export const Select = ({ label, value = '', options, onChange }: ChoiceProps) => (
  <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
    {Object.entries(options).map(([option, text]) => (
      <option key={option} value={option}>
        {text}
      </option>
    ))}
  </select>
);

export const Segments = ({ label, value, options, onChange }: ChoiceProps) => (
  <fieldset class="segments" aria-label={label}>
    {Object.entries(options).map(([option, text]) => (
      <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
        {text}
      </button>
    ))}
  </fieldset>
);

export function AgentFilter({ value, onChange }: Pick<ChoiceProps, 'value' | 'onChange'>) {
  const codes = [...(useAgents().data ?? []).map(({ agent_code }) => agent_code), ...(value ? [value] : [])];
  const options = { '': 'All agents', ...Object.fromEntries(codes.map((code) => [code, code])) };
  return <Select label="Agent" value={value} options={options} onChange={onChange} />;
}

/** A submit handler that is given the form's fields, and the name and value of the button that was pressed. */
export const withFields =
  (use: (fields: Record<string, string | undefined>) => void) =>
  (event: SubmitEvent): void => {
    event.preventDefault();
    const fields = new FormData(event.currentTarget as HTMLFormElement, event.submitter);
    use(Object.fromEntries(fields) as Record<string, string>);
  };
