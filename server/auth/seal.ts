import { hkdfSync } from 'node:crypto';
import { EncryptJWT, jwtDecrypt } from 'jose';

/** Carries a value through the browser, which can neither read nor change it. */
export class Seal<Value> {
  private readonly key: Uint8Array;

  /** What is sealed for one `purpose` opens for no other. */
  constructor(secret: string, purpose: string) {
    this.key = new Uint8Array(hkdfSync('sha256', secret, purpose, 'rollcall', 32));
  }

  close(value: Value, until: number): Promise<string> {
    return new EncryptJWT({ value })
      .setProtectedHeader({ alg: 'dir', enc: 'A256GCM' })
      .setExpirationTime(Math.ceil(until / 1000))
      .encrypt(this.key);
  }

  /** Null when it has expired, was changed, or is not ours. */
  open(text: string | null | undefined): Promise<Value | null> {
    const algorithms = { keyManagementAlgorithms: ['dir'], contentEncryptionAlgorithms: ['A256GCM'] };
    return jwtDecrypt<{ value: Value }>(text ?? '', this.key, algorithms).then(
      ({ payload }) => payload.value,
      () => null,
    );
  }
}
