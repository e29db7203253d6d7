import type { Bench } from '../bench';
import { openLive, withPage } from '../browser';
import { spread, time, worst } from '../figures';

export async function typing({ browser, dashboard, fleet, report }: Bench): Promise<void> {
  const name = fleet.members.at(-1)?.app.name ?? '';
  await withPage(browser, async (page) => {
    await openLive(page, dashboard.url);
    const delays = await page.evaluateHandle(() => {
      const measured: number[] = [];
      // A task queued from an animation frame runs after that frame is painted.
      document.addEventListener('keydown', ({ timeStamp }) =>
        requestAnimationFrame(() => setTimeout(() => measured.push(performance.now() - timeStamp))),
      );
      return measured;
    });
    await page.getByRole('combobox', { name: /^Search/ }).focus();
    await page.keyboard.type(name, { delay: 120 });
    for (const _ of name) await page.keyboard.press('Backspace', { delay: 120 });
    await page.keyboard.type(name, { delay: 120 });
    const keys = await delays.jsonValue();
    // Results come from the server, so they trail the key.
    await page.keyboard.press('Escape');
    await page.getByRole('combobox', { name: /^Search/ }).focus();
    const found = await page.evaluateHandle(() => ({
      ms: new Promise<number>((resolve) =>
        document.addEventListener('input', async ({ timeStamp }) => {
          do await new Promise(requestAnimationFrame);
          while (document.querySelectorAll('[role=listbox] [role=option]').length < 2);
          setTimeout(() => resolve(performance.now() - timeStamp));
        }),
      ),
    }));
    await page.keyboard.insertText(`${name} ${fleet.members.at(-1)?.app.namespace}`);
    const foundMs = await found.evaluate(({ ms }) => ms);
    const applied = await page.evaluateHandle(() => ({
      ms: new Promise<number>((resolve) =>
        document.addEventListener('mousedown', async ({ timeStamp }) => {
          do await new Promise(requestAnimationFrame);
          while (document.querySelectorAll('[data-deployment]').length !== 1);
          setTimeout(() => resolve(performance.now() - timeStamp));
        }),
      ),
    }));
    await page.getByRole('option', { name: /^Filter the fleet/ }).click();
    const applyMs = await applied.evaluate(({ ms }) => ms);
    report.add({
      what: `Typing in the fleet's filter, key to paint, at ${fleet.size}`,
      figure: `${spread(keys)} keys`,
      target: 'under 100 ms a key',
      met: worst(keys) < 100,
    });
    report.add({
      what: `A pasted name, to its results, at ${fleet.size}`,
      figure: time(foundMs),
      target: 'under 100 ms',
      met: foundMs < 100,
    });
    report.add({
      what: `Applying the filter, click to paint, at ${fleet.size}`,
      figure: time(applyMs),
      target: 'under 100 ms',
      met: applyMs < 100,
    });
  });
}
