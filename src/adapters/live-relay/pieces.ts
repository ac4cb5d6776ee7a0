import { continues, extentOf, type Piece } from '../live-bus.ts';

/** What the piece holds from this place in its attempt's output on, if anything. */
export function restOf(piece: Piece, from: number): Piece | undefined {
  if (piece.at + extentOf(piece) <= from) return undefined;
  return piece.at < from && continues(piece) ? { ...piece, at: from, text: piece.text.slice(from - piece.at) } : piece;
}

/** The piece's beginning. It never ends inside a surrogate pair, whose halves a binary encoding would replace. */
export function headOf(piece: Piece, maxLength: number): Piece {
  if (!continues(piece) || piece.text.length <= maxLength) return piece;
  const splitsPair = (piece.text.codePointAt(maxLength - 1) ?? 0) > 0xffff;
  return { ...piece, text: piece.text.slice(0, splitsPair ? maxLength + 1 : maxLength) };
}
