/** The least mean time of `work` in seven rounds, after a second in which the compiler warms up. */
export function microseconds(work) {
  const round = (milliseconds) => {
    const start = performance.now();
    let count = 0;
    do {
      for (const end = count + Math.ceil((count + 1) / 8); count < end; count++) work();
    } while (performance.now() - start < milliseconds);
    return (1000 * (performance.now() - start)) / count;
  };
  round(1000);
  return Math.min(...Array.from({ length: 7 }, () => round(100)));
}
