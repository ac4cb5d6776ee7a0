import type { AGUIEvent } from '@ag-ui/core';
import { EventEncoder } from '@ag-ui/encoder';
import { SseResponse } from '../http/sse.ts';

// Given the request's Accept header, the encoder would announce protobuf and still write SSE.
const encoder = new EventEncoder();

export class EventStream extends SseResponse {
  /** Resolves once the client can take more. */
  async send(events: readonly AGUIEvent[]): Promise<void> {
    if (events.length > 0) await this.write(events.map((event) => encoder.encode(event)).join(''));
  }

  end(last: AGUIEvent): void {
    this.finish(encoder.encode(last));
  }
}
