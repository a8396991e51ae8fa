// Makes a cell's world: ctx, console, and a clock and dice that a replay finds the same.
// It runs with the cell's own rights, so the host trusts none of it and counts for itself.
(host, source, now, seed) => {
  const { stringify, parse } = JSON;
  const AsyncFunction = (async () => {}).constructor;
  for (const name of ["performance", "WeakRef", "FinalizationRegistry", "Atomics", "SharedArrayBuffer"]) {
    delete globalThis[name];
  }

  const RealDate = Date;
  globalThis.Date = new Proxy(RealDate, {
    apply: () => new RealDate(now).toString(),
    construct: (_, parts, kind) => Reflect.construct(RealDate, parts.length ? parts : [now], kind),
  });
  RealDate.now = () => now;
  RealDate.prototype.constructor = Date;
  // Mulberry32.
  Math.random = () => {
    seed = (seed + 0x6d2b79f5) | 0;
    let mixed = Math.imul(seed ^ (seed >>> 15), seed | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };

  const plain = (_, value) =>
    typeof value === "bigint" ? String(value)
    : value instanceof Map || value instanceof Set ? [...value]
    : value instanceof Promise ? "a promise: await it"
    : value instanceof Error ? String(value)
    : value;
  const shown = (value) => {
    if (typeof value !== "object" || value instanceof Error) return String(value);
    try {
      return String(stringify(value, plain));
    } catch {
      return "[an object that is not JSON]";
    }
  };
  const log = (...values) => host.log(values.map(shown).join(" ").toWellFormed());
  globalThis.console = { log, info: log, warn: log, error: log, debug: log };

  const waiting = [];
  globalThis.ctx = Object.freeze({
    async call(tool, args) {
      if (typeof tool !== "string") throw new TypeError("ctx.call takes a tool's name, then an object");
      const fault = host.call(tool.toWellFormed(), stringify(args ?? {}) ?? "null");
      if (fault) throw new RangeError(fault);
      return new Promise((resolve) => waiting.push(resolve));
    },
    done(summary) {
      const fault = host.done(stringify(summary === undefined ? "" : summary, plain) ?? "null");
      if (fault) throw new RangeError(fault);
    },
  });

  // Out of memory, the interpreter may have nothing but null to throw.
  const fail = (error) => host.end(error === null ? "out of memory" : shown(error).toWellFormed());
  const finish = (value) => {
    if (value !== undefined) log(value);
    host.end();
  };
  (async () => new AsyncFunction(source)())().then(finish).catch(fail);

  return (reply, time) => {
    now = time;
    waiting.shift()(parse(reply));
  };
}
