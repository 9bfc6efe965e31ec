/** Yields from several streams as each has something, with at most `concurrency` of them under way. */
export async function* interleave<T>(streams: Iterable<AsyncIterator<T>>, concurrency: number): AsyncGenerator<T> {
  const waiting = streams[Symbol.iterator]();
  const running = new Map<AsyncIterator<T>, Promise<readonly [AsyncIterator<T>, IteratorResult<T>]>>();

  function advance(stream: AsyncIterator<T>): void {
    const step = stream.next().then((result) => [stream, result] as const);
    // A failure is thrown by the race below, but may come while we are suspended, or after the caller has left.
    step.catch(() => {});
    running.set(stream, step);
  }

  for (;;) {
    while (running.size < concurrency) {
      const next = waiting.next();
      if (next.done) break;
      advance(next.value);
    }
    if (running.size === 0) return;
    const [stream, result] = await Promise.race(running.values());
    running.delete(stream);
    if (result.done) continue;
    advance(stream);
    yield result.value;
  }
}
