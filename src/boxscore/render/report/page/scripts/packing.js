// Reading the bytes that `packing.py` writes.

const COLUMN_TYPES = {
  uint8: Uint8Array,
  uint16: Uint16Array,
  int16: Int16Array,
  int32: Int32Array,
  float64: Float64Array,
};

/** @param {string} text */
export function fromBase64(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return bytes;
}

/** @param {Response} deflated @returns {Promise<any>} */
export async function unpacked(deflated) {
  const inflated = deflated.body?.pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(inflated).arrayBuffer());
  let next = bytes.indexOf(10) + 1;
  /** @type {{ values: Record<string, unknown>, columns: [string, keyof typeof COLUMN_TYPES, number][] }} */
  const { values, columns } = JSON.parse(new TextDecoder().decode(bytes.subarray(0, next)));
  for (const [name, type, length] of columns) {
    const column = (values[name] = new COLUMN_TYPES[type](length));
    interleave(bytes.subarray(next, (next += column.byteLength)), new Uint8Array(column.buffer), length);
  }
  return values;
}

/** @param {Uint8Array} planes @param {Uint8Array} target @param {number} length */
function interleave(planes, target, length) {
  const size = planes.length / length;
  for (let plane = 0, from = 0; plane < size; plane++) {
    for (let to = plane; to < target.length; to += size) target[to] = planes[from++];
  }
}
