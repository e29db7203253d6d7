import type { Written } from './options';
import { suggest } from './spelling';
import { UsageError } from './usage-error';
import { type Reader, readWritten } from './values';
import type { YamlFile } from './yaml-file';

/** One value in the file, able to say where it is. */
export class Setting {
  constructor(
    private readonly file: YamlFile,
    private readonly path: (string | number)[],
    private readonly value: unknown,
  ) {}

  get origin(): string {
    return `${this.file.place(this.path)}: ${this.path.findLast((key) => typeof key === 'string') ?? 'the file'}`;
  }

  get unset(): boolean {
    return typeof this.value === 'string' ? /^(|~|null)$/.test(this.value) : this.value == null;
  }

  fail(problem: string): never {
    throw new UsageError(`${this.origin} ${problem}`);
  }

  text(): string {
    if (this.unset) this.fail('has no value. Give it one.');
    if (typeof this.value === 'string') return this.value.trim();
    return this.fail('must be a single value. Put it in quotes if it begins with { or [.');
  }

  written(): Written {
    return { text: this.text(), origin: this.origin, folder: this.file.folder };
  }

  read<T>(reader: Reader<T>): T {
    return readWritten(reader, this.written());
  }

  optional<T>(reader: Reader<T>): T | null {
    return this.unset ? null : this.read(reader);
  }

  /** A lone value counts as a list of one. */
  items(): Setting[] {
    if (!Array.isArray(this.value)) return this.unset ? [] : [this];
    return this.value.map((item, position) => new Setting(this.file, [...this.path, position], item));
  }

  /** Refuses keys that are not `known`. The result gives the setting under a key, set or not. */
  fields<Key extends string>(known: readonly Key[]): (key: Key) => Setting {
    if (!this.unset && (typeof this.value !== 'object' || Array.isArray(this.value))) {
      this.fail(`must hold "key: value" lines, with keys such as ${known.slice(0, 2).join(' and ')}.`);
    }
    const entries = new Map(this.unset ? [] : Object.entries(this.value as object));
    const field = (key: string): Setting => new Setting(this.file, [...this.path, key], entries.get(key));
    for (const key of entries.keys())
      if (!known.includes(key as Key)) field(key).fail(`is unknown. ${suggest(key, known)}`);
    return field;
  }
}
