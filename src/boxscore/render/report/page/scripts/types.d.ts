// What Python hands to the page (`contents.py` and `parts.py`), and the values that the modules pass around.

type Column = Uint8Array | Uint16Array | Int16Array | Int32Array | Float64Array;
/** Left, top, right and bottom, in the pixels of an image. */
type Box = [number, number, number, number];

interface Settings {
  served: boolean;
  /** What the overlap is called, such as IoU. */
  overlap: string;
  ious: number[];
  openingIou: number;
  /** In the order of the kinds 0 to 5. */
  errorNames: Record<string, string>;
  classes: string[];
  presentClasses: number[];
  /** `steps` are the slider's. A model that `isCut` lacks the detections below the first. */
  models: { name: string; steps: number[]; best: number; isCut: boolean }[];
  holdsAllImages: boolean;
  /** How many images share a part of outlines; 0 where shapes are boxes. */
  block: number;
  /** If not 0, outlines are given as if each image had this width and height. */
  unitSide: number;
  hasFolder: boolean;
  /** A `data:` address for each image that has a picture, or "" if the server has it. */
  pictures: Record<number, string>;
  charts: LineChart[];
}

/** Coordinates are multiples of the truth's `step`. */
interface Shapes {
  image: Column;
  label: Column;
  left: Column;
  top: Column;
  width: Column;
  height: Column;
}

/** Objects stand image by image. `sizes` has each image's width and then its height. */
interface TruthPart extends Shapes {
  names: string[];
  sizes: Column;
  step: number;
  wanted: Column;
}

/** Detections fall by score. `advice` has each class's suggested threshold, and what that gives. */
interface DetectionsPart extends Shapes {
  score: Column;
  advice: Record<number, [number | null, string]>;
}

/** One model at one overlap threshold. Past the first, the first three columns are XORed with that one's. */
interface VerdictsPart {
  kind: Column;
  /** The object that a detection found or is blamed on, counted from 1 within its image; 0 for none. */
  partner: Column;
  /** In hundredths. */
  overlap: Column;
  /** The pairs behind the confusion matrix, which holds at the model's best score. */
  takers: Column;
  taken: Column;
  busiest: number[];
  costs: (number | null)[];
  /** Six for each class. */
  classCosts: Column;
  classAps: Column;
}

interface SuspectsPart {
  detections: Column;
  objects: Column;
  kinds: string[];
}

/** `columns` names a column of codes in the same part: one, or for detections one for each model. */
interface Division {
  name: string;
  level: "images" | "objects" | "classes" | "detections";
  columns: string[];
}
interface Trait extends Division {
  isAttribute: boolean;
  isBinned: boolean;
  values: [number, string][];
}
type TraitsPart = { traits: Trait[]; slices: Division[] } & Record<`codes${string}`, Column>;

/** A mask's `runs` go down the columns of an image of this `height`. */
interface Outline {
  box: Box;
  corners?: number[];
  points?: number[];
  runs?: number[];
  height?: number;
  path?: string;
}
interface OutlinesPart {
  objects: Record<number, Outline>;
  detections: Record<number, Outline>[];
}

interface Axis {
  title: string;
  low: number;
  high: number;
  scale: "percent" | "linear" | "log";
}
interface Line {
  name: string;
  x: number[];
  y: number[];
  colour: string;
  stroke: string;
  steps: string;
  dots: number[] | null;
}
interface LineChart {
  title: string;
  subtitle: string;
  x: Axis;
  y: Axis;
  lines: Line[];
}

/** All that the address holds. Classes, models and images are numbers, and -1 stands for any or none. */
interface View {
  show: string;
  class: number;
  true: number;
  detected: number;
  /** A value for each trait's name. */
  where: [string, string][];
  slice: string;
  search: string;
  pictured: boolean;
  change: string;
  model: number;
  /** A position in `Settings.ious`. */
  iou: number;
  scores: number[];
  layout: string;
  hits: boolean;
  ignored: boolean;
  page: number;
  open: number;
  /** The `key` of the entry that the viewer has zoomed to. */
  focus: string;
}

/** A row of a model's detections, or `~row` of the objects. */
type Item = number;

type State = "hit" | "wrong" | "missed" | "labelled" | "ignored";

/** An item with both of its sides, each -1 where there is none. */
interface Entry {
  key: string;
  model: number;
  image: number;
  detection: number;
  object: number;
  state: State;
  /** The states of the two sides. */
  sides: [State, State];
  /** The code of its error type, or "". */
  error: string;
  reason: string;
  /** The detection that found the object, but with too low a score. */
  below: number;
  overlap: number | null;
}

/** One shape to draw. `labels` are the ways to name it, the fullest first. */
interface Mark {
  keys: string[];
  state: State;
  box: Box;
  outline?: Outline;
  labels: string[];
  isContext: boolean;
}

/** What a view lists: each model's items, and their images, the worst first. */
interface Listing {
  items: Int32Array[];
  images: number[];
}
