// The program files of page_test.mjs.

const range = count => Array.from({length: count}, (_, index) => index);
const tensor = (name, shape, direction, fill) => ({name, dtype: "f32", shape, direction, fill});

/** Two tasks per tile and layer, in a scope per layer. Each tile also reads its neighbour's. */
export function layers(count, tiles) {
  const rows = (name, tile) => `${name}[${4 * (tile % tiles)}:${4 * (tile % tiles) + 4}]`;
  return {
    tensors: [tensor("w", [4, 4], "in", 0.125), tensor("x", [4 * tiles, 4], "inout", 1)],
    tasks: range(count).map(layer => ({scope: {
      tensors: [tensor(`h${layer}`, [4 * tiles, 4], "temp")],
      tasks: [
        ...range(tiles).map(tile => ({
          kernel: "matmul", name: `project ${layer}.${tile}`,
          args: [rows("x", tile), "w", rows(`h${layer}`, tile)],
        })),
        ...range(tiles).map(tile => ({
          kernel: "add", name: `mix ${layer}.${tile}`,
          args: [rows(`h${layer}`, tile), rows(`h${layer}`, tile + 1), rows("x", tile)],
        })),
      ],
    }})),
  };
}

export const countingClusters = {
  tensors: [tensor("a", [4], "temp"), tensor("b", [4], "temp"), tensor("c", [4], "out")],
  tasks: [
    {kernel: "fill", name: "ones", args: ["a"], scalars: [1]},
    {kernel: "fill", name: "width", args: ["b"], scalars: [{query: "clusters"}]},
    {kernel: "add", name: "sum", args: ["a", "b", "c"]},
  ],
};

export const racing = {
  tensors: [tensor("a", [4], "inout", 1), tensor("b", [4], "out"), tensor("c", [4], "out")],
  tasks: [
    {scope: {manual: true, tasks: [
      {kernel: "fill", name: "produce", args: ["a"], scalars: [2]},
      {kernel: "copy", name: "consume", args: ["a", "b"]},
    ]}},
    {kernel: "add", name: "sum", args: ["a", "b", "c"]},
  ],
};

export const deadlocked = {
  tensors: [{...tensor("done", [1], "inout", 0), dtype: "u32"}, tensor("c", [4], "out")],
  tasks: [
    {kernel: "fill", name: "unrelated", args: ["c"], scalars: [1]},
    {kernel: "await", name: "wait for it", args: ["done"], scalars: [1]},
    {kernel: "fill", name: "raise it", args: ["done"], scalars: [1]},
  ],
};

export const refused = {tensors: [tensor("c", [4], "out")]};

export const hostileNames = [
  "</script><script>alert(1)</script>", "<img src=x onerror=alert(1)>", "<!--<script>",
  "\"'><svg onload=alert(1)>", "__proto__", "${alert(1)} {} &amp;", "\u202eright to left\u2028",
  "\u{1f642} 漢字 \u0000\u001b", "W".repeat(1000),
];

/** A chain of tasks, each of which shares its name with the tensor that it writes. */
export function named(names) {
  return {
    tensors: names.map(name => tensor(name, [1], "out")),
    tasks: names.map((name, index) => index === 0
      ? {kernel: "fill", name, args: [name], scalars: [1]}
      : {kernel: "copy", name, args: [names[index - 1], name]}),
  };
}
