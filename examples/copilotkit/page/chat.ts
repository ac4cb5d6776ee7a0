import type { CopilotKitCore } from '@copilotkit/core';
import { type ComponentChild, h, render } from 'preact';
import type { Agent } from './keep-connected.ts';

type Interrupt = Agent['pendingInterrupts'][number];

const button = (label: string, onClick: () => void): ComponentChild => h('button', { type: 'button', onClick }, label);

/** A bare chat, in the place of CopilotKit's React components. */
export function showChat(copilotkit: CopilotKitCore, agent: Agent): void {
  const approvals = new Map<string, boolean>();
  let draft = '';
  let problem = '';
  /** Typed words that the server has not yet acknowledged. */
  let unsent = '';

  function send(event: Event): void {
    event.preventDefault();
    [unsent, draft] = [draft, ''];
    agent.addMessage({ id: crypto.randomUUID(), role: 'user', content: unsent });
    void copilotkit.runAgent({ agent });
  }

  /** A resume must cover every open interrupt. */
  function answer({ id }: Interrupt, approved: boolean): void {
    approvals.set(id, approved);
    if (agent.pendingInterrupts.every(({ id }) => approvals.has(id))) {
      const resume = [...approvals].map(([interruptId, approved]) => ({
        interruptId,
        status: 'resolved' as const,
        payload: { approved },
      }));
      approvals.clear();
      void copilotkit.runAgent({ agent, resume });
    }
    draw();
  }

  const prompt = (interrupt: Interrupt): ComponentChild =>
    h(
      'fieldset',
      { key: interrupt.id, disabled: approvals.has(interrupt.id) },
      h('legend', null, interrupt.message),
      h('code', null, JSON.stringify(interrupt.metadata?.input)),
      button('Approve', () => answer(interrupt, true)),
      button('Deny', () => answer(interrupt, false)),
    );

  function draw(): void {
    const { messages, isRunning, pendingInterrupts } = agent;
    const lines = messages
      .filter(({ role, content }) => content && (role === 'user' || role === 'assistant'))
      .map(({ id, role, content }) => h('li', { key: id, class: role }, String(content)));
    const onInput = ({ target }: Event): void => {
      draft = (target as HTMLInputElement).value;
    };
    const form = h(
      'form',
      { onSubmit: send },
      h('input', { 'aria-label': 'Message', placeholder: 'Refund order 1001', required: true, value: draft, onInput }),
      h('button', { disabled: isRunning || pendingInterrupts.length > 0 }, 'Send'),
      isRunning && button('Stop', () => copilotkit.stopAgent({ agent })),
    );
    const prompts = isRunning ? [] : pendingInterrupts.map(prompt);
    render(h('main', null, h('ol', null, lines), prompts, h('p', { role: 'alert' }, problem), form), document.body);
  }

  agent.subscribe({
    onRunStartedEvent() {
      [problem, unsent] = ['', ''];
      draw();
    },
    onRunErrorEvent({ event }) {
      problem = event.message;
    },
    onRunFailed({ error }) {
      [problem, draft, unsent] = [error.message, draft || unsent, ''];
    },
    onRunInitialized: draw,
    onMessagesChanged: draw,
    onRunFinalized: draw,
  });
}
