import type { VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { runPath } from '../api/client.ts';
import { untilEnded, useData } from '../api/hooks.ts';
import type { Timeline } from '../api/shapes.ts';
import { Problem } from '../parts/states.tsx';
import { type Row, rowsOf } from './rows.ts';

function SubRun({ id, onLoad }: { id: string; onLoad(timeline: Timeline): void }) {
  const { data, error } = useData(runPath(id, '/timeline'), untilEnded);
  useEffect(() => data && onLoad(data), [data]);
  return <Problem message={error && `A sub-run cannot be shown. ${error.message}`} />;
}

/** `loaders` must be drawn: they follow the sub-runs that are open. */
export type Tree = { rows: Row[]; setOpen(row: Row, isOpen: boolean): void; loaders: VNode[] };

export function useRows(timeline: Timeline, until?: string): Tree {
  const [subRuns, setSubRuns] = useState(new Map<string, Timeline>());
  const [opened, setOpened] = useState(new Map<string, boolean>());
  const rows = useMemo(() => rowsOf(timeline, { subRuns, opened, until }), [timeline, subRuns, opened, until]);
  const wanted = new Set(rows.flatMap(({ isOpen, step }) => (isOpen && step.child_run_id) || []));
  const keep = (loaded: Timeline): void => setSubRuns((before) => new Map(before).set(loaded.run.run_id, loaded));
  return {
    rows,
    setOpen: ({ id }, isOpen) => setOpened(new Map(opened).set(id, isOpen)),
    loaders: [...wanted].map((id) => <SubRun key={id} id={id} onLoad={keep} />),
  };
}
