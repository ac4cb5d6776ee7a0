import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';

// Stands in for your payment provider: a file outside refold, in which each line is money that has moved.

export type Refund = {
  idempotencyKey: string;
  customer: string;
  tenant?: string;
  orderId: string;
  amountCents: number;
};

const ledgerFile = (): string => process.env.LEDGER_FILE || '.refold/example-ledger.jsonl';

export function readLedger(): Refund[] {
  if (!existsSync(ledgerFile())) return [];
  const lines = readFileSync(ledgerFile(), 'utf8').split('\n');
  return lines.filter((line) => line.trim()).map((line) => JSON.parse(line.trim()));
}

/** The line is on the disk when this returns. */
export function appendToLedger(refund: Refund): void {
  mkdirSync(dirname(ledgerFile()), { recursive: true });
  appendFileSync(ledgerFile(), `${JSON.stringify(refund)}\n`, { flush: true });
}
