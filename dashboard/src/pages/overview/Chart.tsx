import { useEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import type { Schema } from "../../api/client";
import { compact, number } from "../../lib/format";
import { isDark } from "../../lib/preferences";
import type { Tone } from "../../ui/States";

type Point = Schema["ActivityPoint"];

export interface Series {
  label: string;
  field: Exclude<keyof Point, "time">;
  tone: Tone;
  /** The figure for the whole span, shown while no point is under the pointer. */
  overall: number | undefined;
}

interface Props {
  title: string;
  points: Point[];
  series: Series[];
  bars?: boolean;
  format?: (value: number) => string;
}

const CLOCK = new Intl.DateTimeFormat("en-GB", { hour: "2-digit", minute: "2-digit" });
const DAY = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" });
const WHOLE_STEPS = Array.from({ length: 10 }, (_, power) => [1, 2, 5].map((step) => step * 10 ** power)).flat();

/** A canvas cannot use CSS variables, so the colours are read from the elements around it. */
function options(
  figure: HTMLElement,
  { bars, format }: Props,
  onCursor: (index: number | undefined) => void,
): uPlot.Options {
  const colours = [...figure.querySelectorAll(".dot")].map((dot) => getComputedStyle(dot).color);
  const axis = {
    stroke: getComputedStyle(figure.lastElementChild as Element).color,
    font: "11px Inter, sans-serif",
    ticks: { show: false },
  };
  const see = (colour: string, alpha: number) => colour.replace("rgb", "rgba").replace(")", `, ${alpha})`);
  return {
    width: 0,
    height: 0,
    padding: [8, 16, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    scales: {
      x: {
        range: (plot, min, max) => [min - (max - min) / plot.data[0].length, max + (max - min) / plot.data[0].length],
      },
      y: { range: (_, __, max) => [0, Math.max((max ?? 0) * 1.1, format ? 1 : 2)] },
    },
    axes: [
      {
        ...axis,
        size: 24,
        space: 70,
        grid: { show: false },
        values: (_, ticks, __, ___, step) => ticks.map((tick) => (step < 86_400 ? CLOCK : DAY).format(tick * 1000)),
      },
      {
        ...axis,
        size: format ? 58 : 36,
        space: 32,
        incrs: format ? undefined : WHOLE_STEPS,
        grid: { stroke: getComputedStyle(figure).borderTopColor, width: 1 },
        values: (_, ticks) => ticks.map((tick) => (format ?? compact)(tick)),
      },
    ],
    series: [
      {},
      ...colours.map((colour) =>
        bars
          ? { fill: colour, width: 0, points: { show: false }, paths: uPlot.paths.bars?.({ size: [0.7, 24] }) }
          : {
              stroke: colour,
              fill: see(colour, 0.08),
              width: 1.5,
              spanGaps: true,
              points: { show: Boolean(format), size: 4, fill: colour },
            },
      ),
    ],
    hooks: { setCursor: [(plot) => onCursor(plot.cursor.idx ?? undefined)] },
  };
}

export function Chart(props: Props) {
  const { title, points, series, format = number } = props;
  const figure = useRef<HTMLElement>(null);
  const [plot, setPlot] = useState<uPlot>();
  const [hovered, setHovered] = useState<number>();
  const point = hovered === undefined ? undefined : points[hovered];

  useEffect(() => {
    const area = figure.current?.lastElementChild as HTMLElement;
    const made = new uPlot(
      options(figure.current as HTMLElement, props, setHovered),
      [[], ...series.map(() => [])],
      area,
    );
    const observer = new ResizeObserver(() => made.setSize({ width: area.clientWidth, height: area.clientHeight }));
    observer.observe(area);
    setPlot(made);
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [isDark.value]);

  useEffect(() => {
    plot?.setData([
      points.map(({ time }) => Date.parse(time) / 1000),
      ...series.map(({ field }) => points.map((one) => one[field] ?? null)),
    ]);
  }, [plot, points, series]);

  return (
    <figure ref={figure} class="card chart">
      <figcaption>
        <div class="row spread">
          <h2>{title}</h2>
          {point && (
            <span class="hint">{`${DAY.format(new Date(point.time))}, ${CLOCK.format(new Date(point.time))}`}</span>
          )}
        </div>
        <div class="readings">
          {series.map(({ label, field, tone, overall }) => {
            const value = point ? point[field] : overall;
            return (
              <span key={field}>
                <strong>{value == null ? "–" : format(value)}</strong>
                <span class={`dot ${tone}`} />
                <span class="hint">{label}</span>
              </span>
            );
          })}
        </div>
      </figcaption>
      <div class="plot" role="img" aria-label={`${title} over time`} />
    </figure>
  );
}
