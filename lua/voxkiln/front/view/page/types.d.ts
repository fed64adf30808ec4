// What the server says, as describe.lua, probe.lua and objects.lua have it, and the page's state.

type Vector = number[];
type Kind = "image" | "labels" | "mask" | "mesh";
type Mode = "volume" | "surface" | "maximum" | "none";
type Query = Record<string, number | boolean | (number | boolean)[]>;

interface Survey {
  min: number;
  max: number;
  range: number[];
  counts: number[];
  window: number[];
  otsu: number;
  bright: number;
}

interface LayerInfo {
  name: string;
  kind: Kind;
  summary: string;
  variable?: string;
  read?: { path: string; options: string };
  is_channel: boolean;
  colormap?: string;
  window?: number[];
  survey?: Survey;
  is_whole: boolean;
  is_streamed: boolean;
  has_table: boolean;
  has_colors: boolean;
  scale: number;
  levels: number;
  times: number;
  spacing?: number;
}

interface Scene {
  version: number;
  layers: LayerInfo[];
  colormaps: { name: string; stops: Vector[]; is_tint: boolean }[];
  grid: { size: Vector; origin: Vector; edges: Vector[]; unit?: string };
  centre: Vector;
  radius: number;
  times: number;
  presets: Record<string, [number, number, Vector][]>;
  most_shown: number;
  device: string;
}

interface Probe {
  point?: Vector;
  voxel?: Vector;
  values: (string | false)[];
}

interface TablePage {
  columns: string[];
  rows: string[][];
  first: number;
  count: number;
  page: number;
}

interface TransferPoint {
  value: number;
  opacity: number;
  color: number; // 24 bits
}

interface Layer {
  info: LayerInfo;
  isVisible: boolean;
  opacity: number;
  window: number[];
  axis: number[]; // the values at the ends of its histograms
  colormap: string; // "" for a mesh's own colours
  mode: Mode;
  isAlternate: boolean; // an image covers those under it; labels are outlined
  chosen: number; // a label, or 0
  onlyChosen: boolean;
  hasThreshold: boolean;
  band: number[]; // above and at most, which may be Infinity
  points: TransferPoint[];
  point: number; // which of them has the ring
  clarity: number; // opacities hold over 2 ** clarity voxels
}

interface Camera {
  azimuth: number;
  elevation: number;
  up: Vector;
  zoom: number;
  lookAt: Vector;
  isParallel: boolean;
}

interface Clip {
  choice: string; // of the menu
  normal: Vector;
  depth: number; // from the scene's centre, in radii
}

interface Shown {
  bitmap: ImageBitmap;
  query: Query; // that it is the answer to
}

type Move = (x: number, y: number, dx: number, dy: number) => void;

interface Drag {
  move: Move;
}
