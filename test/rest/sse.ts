/** The events of a whole stream, without its comments. */
export const eventsIn = (text) =>
  text.split('\n\n').flatMap((frame) => {
    const data = /^data: (.*)$/ms.exec(frame)?.[1];
    return data === undefined ? [] : [{ event: /^event: (.*)/.exec(frame)?.[1], data: JSON.parse(data) }];
  });
