const CHUNK_MS = 500;

const endings = [];

/** Says a count and the time twice a second, until `endTalk`. Its last word is how many came before. */
export function talk(say, end) {
  let count = 0;
  const next = () => say(`${count++}@${Date.now()} `);
  const timer = setInterval(next, CHUNK_MS);
  next();
  endings.push(() => {
    clearInterval(timer);
    say(`${count}@end `);
    end();
  });
}

export function endTalk() {
  for (const end of endings.splice(0)) end();
}

export const talkingModel = {
  specificationVersion: 'v3',
  provider: 'bench',
  modelId: 'talker',
  supportedUrls: {},
  doStream: async () => ({
    stream: new ReadableStream({
      start: (stream) =>
        talk(
          (delta) => stream.enqueue({ type: 'text-delta', id: 't', delta }),
          () =>
            stream.enqueue({
              type: 'finish',
              finishReason: { unified: 'stop' },
              usage: { inputTokens: {}, outputTokens: {} },
            }),
        ),
    }),
  }),
};
