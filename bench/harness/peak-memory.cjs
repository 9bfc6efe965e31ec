// Preloaded into a measured process: its last words on stderr are its peak resident memory and its CPU time.
const { readFileSync, writeSync } = require("node:fs");

// On Linux, maxRSS starts at the size of the parent process.
const peak = () =>
  process.platform === "linux"
    ? /VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1]
    : process.resourceUsage().maxRSS;

process.on("exit", () => {
  const { user, system } = process.cpuUsage();
  writeSync(2, `\nkilobytes-and-microseconds ${peak()} ${user + system}\n`);
});
