import { CopilotKitCore } from '@copilotkit/core';
import { showChat } from './chat.ts';
import { keepConnected } from './keep-connected.ts';

const copilotkit = new CopilotKitCore({ runtimeUrl: '/assistant/api/copilotkit' });

// The thread's id is all that the page must remember.
location.hash ||= crypto.randomUUID();

const { unsubscribe } = copilotkit.subscribe({
  onAgentsChanged({ agents: { support: agent } }) {
    if (!agent) return;
    unsubscribe();
    agent.threadId = location.hash.slice(1);
    showChat(copilotkit, agent);
    keepConnected(copilotkit, agent);
    void copilotkit.connectAgent({ agent });
  },
});
