import { runBadBuild } from './bad-build';
import { runOnFleet } from './fleet-run';
import { runOnHistory } from './history/history-run';
import { readOptions } from './options';
import { Report } from './report';
import { runTakeover } from './takeover';

const options = readOptions();
const report = new Report();
const measures = !options.hold && !options.setUpOnly;

function finish(code: number): never {
  report.print();
  process.exit(code);
}

// The lab's servers end with this process.
if (!options.hold) for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => finish(1));

if (!measures || options.scenarios.some((name) => !['history', 'takeover', 'bad-build'].includes(name))) {
  await report.attempt('the fleet', () => runOnFleet(options, report));
}
if (measures && options.scenarios.includes('history')) {
  await report.attempt('history', () => runOnHistory(options, report));
}
if (measures && options.scenarios.includes('takeover')) await report.attempt('takeover', () => runTakeover(report));
if (measures && options.scenarios.includes('bad-build')) {
  await report.attempt('bad-build', () => runBadBuild(options, report));
}
finish(report.allMet ? 0 : 1);
