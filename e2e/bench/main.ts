import { runOnFleet } from './fleet-run';
import { readOptions } from './options';
import { Report } from './report';
import { runs } from './runs';

const options = readOptions();
const report = new Report();
const measures = !options.hold && !options.setUpOnly;

function finish(code: number): never {
  report.print();
  process.exit(code);
}

// The lab's servers end with this process.
if (!options.hold) for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => finish(1));

if (!measures || options.scenarios.some((name) => !(name in runs))) {
  await report.attempt('the fleet', () => runOnFleet(options, report));
}
for (const [name, run] of Object.entries(runs)) {
  if (measures && options.scenarios.some((each) => each === name))
    await report.attempt(name, () => run(options, report));
}
finish(report.allMet ? 0 : 1);
