// Rows grouped by image or by class.

export class Groups {
  /**
   * Rows keep their order. With several columns of keys, a row joins the group of each; -1 is none.
   * @param {number} count
   * @param {Column[]} keys
   */
  constructor(count, ...keys) {
    const starts = (this.starts = new Int32Array(count + 1));
    const length = keys[0].length;
    for (const column of keys) for (let row = 0; row < length; row++) if (column[row] >= 0) starts[column[row] + 1]++;
    for (let group = 0; group < count; group++) starts[group + 1] += starts[group];
    const rows = (this.rows = new Int32Array(starts[count]));
    const next = starts.slice();
    for (let row = 0; row < length; row++) {
      for (let side = 0; side < keys.length; side++) if (keys[side][row] >= 0) rows[next[keys[side][row]]++] = row;
    }
  }

  /** @param {number} group */
  of(group) {
    return this.rows.subarray(this.starts[group], this.starts[group + 1]);
  }
}

/**
 * Returns a function that keeps its last few answers by key.
 * @template T
 * @param {number} most
 */
export function remembering(most) {
  /** @type {Map<string, T>} */
  const answers = new Map();
  return (/** @type {string} */ key, /** @type {() => T} */ make) => {
    if (!answers.has(key)) answers.set(key, make());
    if (answers.size > most) answers.delete([...answers.keys()][0]);
    return /** @type {T} */ (answers.get(key));
  };
}
