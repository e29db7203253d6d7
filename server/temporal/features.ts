import type { Call } from './client';
import { isMissingApi, MissingApi } from './errors';

export type Feature =
  | 'task queues'
  | 'task queue partitions'
  | 'worker deployments'
  | 'lists of worker deployments'
  | 'worker deployment versions'
  | 'worker heartbeats'
  | 'pinned workflows'
  | 'open runs'
  | 'workflows by version'
  | 'failed workflows'
  | 'reported problems'
  | 'workflow failures'
  | 'gate runs'
  | 'gate failures';

/** What one server has no API for, as its last answer for each feature showed. */
export class MissingFeatures {
  private readonly missing = new Set<Feature>();

  list(): Feature[] {
    return [...this.missing].sort();
  }

  watch(feature: Feature, call: Call): Call {
    return async (bucket, request) => {
      try {
        const answer = await call(bucket, request);
        this.missing.delete(feature);
        return answer;
      } catch (error) {
        if (!isMissingApi(error)) throw error;
        this.missing.add(feature);
        throw new MissingApi(`This server has no API for ${feature}: ${error.details}`);
      }
    };
  }
}
