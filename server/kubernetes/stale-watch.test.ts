import { expect, test } from 'vitest';
import { startApi, until, watch } from './testing/harness';
import { workerDeployment } from './testing/manifests';

test('changes still arrive when every watch is accepted and then says nothing', async () => {
  const api = await startApi();
  api.intercept = ({ watch: isWatch }, response) => {
    if (isWatch) response.flushHeaders();
    return isWatch;
  };
  const { changed } = await watch(api, { timing: { watchMs: 1000, answerMs: 500 } });
  api.put(workerDeployment('late'));
  await until(() => expect(changed).toContain('late'));
});
