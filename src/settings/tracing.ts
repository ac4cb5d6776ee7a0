import { z } from 'zod';
import type { Sampling } from '../../aggregates/run/span-ids.ts';
import { number, oneOf, type Read, yesOrNo } from './values.ts';

export type TracingSettings = {
  url: string;
  headers: Record<string, string>;
  resource: Record<string, string>;
  sampling: Sampling;
  capturesContent: boolean;
};

const SAMPLERS = [
  'parentbased_always_on',
  'parentbased_always_off',
  'parentbased_traceidratio',
  'always_on',
  'always_off',
  'traceidratio',
] as const;

const endpoint = z.url({ protocol: /^https?$/, error: 'must be an http or https URL, such as http://collector:4318' });

const protocol = z
  .string()
  .regex(
    /^http\/(protobuf|json)$/,
    'must be http/protobuf, since refold sends no gRPC. A collector takes that on port 4318',
  );

const pairs = z.string().transform((list, { issues }) => {
  try {
    const entries = list.split(',').filter((pair) => pair.trim());
    return Object.fromEntries(
      entries.map((pair) => {
        const [, key, value] = /^\s*([\w./-]+)\s*=(.*)$/.exec(pair) as RegExpExecArray;
        return [key as string, decodeURIComponent((value as string).trim())];
      }),
    );
  } catch {
    issues.push({
      code: 'custom',
      input: '',
      message: 'must list key=value pairs, percent-encoded and separated by commas',
    });
    return z.NEVER;
  }
});

function samplingOf(read: Read): Sampling {
  const sampler = read('OTEL_TRACES_SAMPLER', oneOf(SAMPLERS)) ?? 'parentbased_always_on';
  const share = number('a number from 0 to 1', (value) => value <= 1);
  const ratio = sampler.endsWith('ratio')
    ? (read('OTEL_TRACES_SAMPLER_ARG', share) ?? 1)
    : Number(sampler.endsWith('on'));
  return { ratio, followsCaller: sampler.startsWith('parentbased') };
}

/** Undefined unless spans are to be exported. Only then are the other variables read, since a host app may have its own use for them. */
export function readTracing(read: Read): TracingSettings | undefined {
  const exporters = read('OTEL_TRACES_EXPORTER', z.string()) ?? 'otlp';
  if (read('OTEL_SDK_DISABLED', z.string().toLowerCase()) === 'true' || !/\botlp\b/i.test(exporters)) return undefined;
  const url =
    read('OTEL_EXPORTER_OTLP_TRACES_ENDPOINT', endpoint) ??
    read('OTEL_EXPORTER_OTLP_ENDPOINT', endpoint)?.replace(/\/?$/, '/v1/traces');
  if (url === undefined) return undefined;
  read('OTEL_EXPORTER_OTLP_TRACES_PROTOCOL', protocol) ?? read('OTEL_EXPORTER_OTLP_PROTOCOL', protocol);
  const resource = read('OTEL_RESOURCE_ATTRIBUTES', pairs) ?? {};
  return {
    url,
    headers: { ...read('OTEL_EXPORTER_OTLP_HEADERS', pairs), ...read('OTEL_EXPORTER_OTLP_TRACES_HEADERS', pairs) },
    resource: {
      ...resource,
      'service.name': read('OTEL_SERVICE_NAME', z.string()) ?? resource['service.name'] ?? 'refold',
    },
    sampling: samplingOf(read),
    capturesContent: read('OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT', yesOrNo) ?? false,
  };
}

/** A header such as `x-team=payments-platform` is no secret, and hiding it would corrupt what tools return. */
export const secretsOfTracing = (tracing?: TracingSettings): string[] =>
  Object.entries(tracing?.headers ?? {}).flatMap(([name, value]) =>
    /auth|key|token|secret|password|honeycomb-team/i.test(name) ? [value.replace(/^(Bearer|Basic) /i, '')] : [],
  );
