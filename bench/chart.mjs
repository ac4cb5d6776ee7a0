// Draws the first table of docs/performance.md, so that the page stays the one place for its figures.
// `node bench/chart.mjs` writes docs/performance.svg.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const PAGE = new URL('../docs/performance.md', import.meta.url);
export const CHART = new URL('../docs/performance.svg', import.meta.url);

const RUNTIMES = 4;
const [PANEL_WIDTH, NAME_WIDTH, BAR_WIDTH, LINE] = [420, 125, 220, 20];
const PANEL_HEIGHT = (RUNTIMES + 2) * LINE;
const [OWN_COLOUR, PEER_COLOUR] = ['#2563eb', '#9ca3af'];

const cellsOf = (line) =>
  line
    .split('|')
    .slice(1, -1)
    .map((cell) => cell.replaceAll('`', '').trim());

function panel([title, ...cells], names, place) {
  const bars = names
    .map((name, column) => ({ name, shown: cells[column], value: Number(cells[column].replaceAll(',', '')) }))
    .filter(({ shown }) => shown !== '');
  const longest = Math.max(...bars.map(({ value }) => value));
  const better = title.includes('a second') ? 'more' : 'less';
  const rows = bars.map(({ name, shown, value }, row) => {
    const [y, width] = [(row + 1) * LINE, Math.round((value / longest) * BAR_WIDTH)];
    const fill = row === 0 ? OWN_COLOUR : PEER_COLOUR;
    return `<text y="${y}">${name}</text><rect x="${NAME_WIDTH}" y="${y - 12}" width="${width}" height="15" fill="${fill}"/><text x="${NAME_WIDTH + width + 6}" y="${y}">${shown}</text>`;
  });
  const [x, y] = [16 + (place % 2) * PANEL_WIDTH, 28 + Math.floor(place / 2) * PANEL_HEIGHT];
  const heading = `<text><tspan font-weight="bold">${title}</tspan> (${better} is better)</text>`;
  return `<g transform="translate(${x} ${y})">\n${[heading, ...rows].join('\n')}\n</g>`;
}

export function drawChart() {
  const [table] = readFileSync(PAGE, 'utf8').match(/(^\|.*\r?\n)+/m);
  const [head, , ...rows] = table.trim().split(/\r?\n/).map(cellsOf);
  const [width, height] = [2 * PANEL_WIDTH + 16, Math.ceil(rows.length / 2) * PANEL_HEIGHT + 12];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="12" fill="#111827">`,
    '<title>refold beside its peers</title>',
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...rows.map((row, place) => panel(row, head.slice(1, 1 + RUNTIMES), place)),
    '</svg>\n',
  ].join('\n');
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(CHART, drawChart());
