import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Schema } from "../../api/client";
import { clip } from "../../lib/format";

interface Props {
  nodes: Schema["GraphNode"][];
  edges: Schema["GraphEdge"][];
  centre?: string;
  href: (id: string) => string;
}

type Placed = Schema["GraphNode"] & { x: number; y: number };

const COLOURS = ["accent", "good", "warn", "violet", "bad", "teal", "muted"];
const RADIUS = 7;

/** A kind keeps its colour from one view to the next. */
const kindsSeen: string[] = [];

function toneOf(kind: string) {
  if (!kindsSeen.includes(kind)) kindsSeen.push(kind);
  return { "--tone": `var(--${COLOURS[kindsSeen.indexOf(kind) % COLOURS.length]})` };
}

/** Settles a force layout before the first paint, so nothing moves under the pointer. */
function layOut(nodes: Props["nodes"], edges: Props["edges"]) {
  const placed = nodes.map((node) => ({ ...node }) as Placed);
  const byId = new Map(placed.map((node) => [node.id, node]));
  const links = edges.flatMap(({ from, to, kind }) => {
    const [source, target] = [byId.get(from), byId.get(to)];
    return source && target && source !== target ? [{ source, target, kind }] : [];
  });
  forceSimulation(placed)
    .force("link", forceLink(links).distance(nodes.length > 20 ? 100 : 150))
    .force("charge", forceManyBody().strength(-420))
    .force("collide", forceCollide(42))
    .force("x", forceX().strength(0.06))
    .force("y", forceY().strength(0.15))
    .stop()
    .tick(300);
  const extent = (axis: "x" | "y", margin: number, least: number) => {
    const [low, high] = [Math.min(...placed.map((node) => node[axis])), Math.max(...placed.map((node) => node[axis]))];
    const size = Math.max(high - low + 2 * margin, least);
    return { start: (low + high - size) / 2, size };
  };
  const [x, y] = [extent("x", 90, 900), extent("y", 40, 440)];
  return { placed, links, viewBox: `${x.start} ${y.start} ${x.size} ${y.size}` };
}

export function Drawing({ nodes, edges, centre, href }: Props) {
  const { placed, links, viewBox } = useMemo(() => layOut(nodes, edges), [nodes, edges]);
  const kinds = [...new Set(nodes.map(({ kind }) => kind))].sort();
  const box = useRef<HTMLDivElement>(null);
  // On a narrow screen it scrolls sideways, and its nodes gather in the middle.
  useLayoutEffect(() => {
    box.current?.scrollTo({ left: (box.current.scrollWidth - box.current.clientWidth) / 2 });
  }, [centre]);
  return (
    <div ref={box} class="graph">
      <ul class="row" aria-label="Kinds">
        {kinds.map((kind) => (
          <li key={kind} class="live" style={toneOf(kind)}>
            <span class="dot" /> {kind}
          </li>
        ))}
      </ul>
      <svg viewBox={viewBox} aria-label="The graph">
        <marker
          id="arrow"
          viewBox="0 0 8 8"
          refX={8 + RADIUS + 2}
          refY="4"
          markerWidth="8"
          markerHeight="8"
          markerUnits="userSpaceOnUse"
          orient="auto"
        >
          <path d="M0 1 8 4 0 7z" />
        </marker>
        {links.map(({ source, target, kind }, index) => (
          <g key={index}>
            <line x1={source.x} y1={source.y} x2={target.x} y2={target.y} marker-end="url(#arrow)" />
            {centre && (
              <text class="edge-label" x={(source.x + target.x) / 2} y={(source.y + target.y) / 2}>
                {kind}
              </text>
            )}
          </g>
        ))}
        {placed.map(({ id, name = id, kind, x, y }) => (
          <a key={id} href={href(id)} aria-label={`${kind} ${name}`} style={toneOf(kind)}>
            <circle cx={x} cy={y} r={id === centre ? RADIUS + 3 : RADIUS} />
            <text x={x} y={y + RADIUS + 15}>
              {clip(name, 26)}
            </text>
          </a>
        ))}
      </svg>
    </div>
  );
}
