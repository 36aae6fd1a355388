import { Readable } from 'node:stream';
import type { FastifyReply } from 'fastify';
import type { Broker } from '../../leases/broker.ts';
import type { LeaseStatus, Receipt } from '../../leases/records/status.ts';
import { leaseView, receiptView } from '../views.ts';

/** A reader that takes no byte for this long is cut off, so that it cannot keep its run's slot. */
const STALLED_READER_MS = 30_000;

function leasesAsJson(statuses: readonly LeaseStatus[]): string {
  return statuses.map((status) => JSON.stringify(leaseView(status))).join(',');
}

/** The receipt's JSON in pieces. Each page of leases is loaded only when the reader has taken the previous page. */
async function* piecesOf(broker: Broker, receipt: Receipt): AsyncGenerator<string> {
  const { leases: _, ...runFields } = receiptView({ ...receipt, leases: [] });
  yield `${JSON.stringify(runFields).slice(0, -1)},"leases":[${leasesAsJson(receipt.leases)}`;
  let isListEmpty = receipt.leases.length === 0;
  for (let cursor = receipt.nextCursor; cursor !== null;) {
    const page = await broker.getReceiptPage(receipt, cursor);
    cursor = page.nextCursor;
    if (page.leases.length === 0) continue;
    yield (isListEmpty ? '' : ',') + leasesAsJson(page.leases);
    isListEmpty = false;
  }
  yield ']}';
}

/** Sends a receipt with all of its leases. If the store fails halfway, the connection is cut. */
export function sendWholeReceipt(reply: FastifyReply, broker: Broker, receipt: Receipt): FastifyReply {
  if (receipt.nextCursor === null) return reply.send(receiptView(receipt));
  reply.raw.setTimeout(STALLED_READER_MS, () => reply.raw.destroy());
  return reply
    .type('application/json; charset=utf-8')
    .send(Readable.from(piecesOf(broker, receipt), { objectMode: false }));
}
