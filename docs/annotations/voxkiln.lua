---@meta voxkiln
-- For editors: add this folder to workspace.library. Made by ./dev docs; it is never run.
-- luacheck: ignore 2 631

---@class voxkiln
---@field version string
local vox = {}

---@class vox.options.add_noise
--- incident photons per pixel: a finite number above 0
---@field photons number
--- give the counts, as a detector would: true or false
---@field counts? boolean
--- of the random numbers: a whole number
---@field seed? integer

--- Adds the Poisson noise of counting photons to line integrals.
---
--- A pixel counts a Poisson number of photons with the mean photons * exp(-p), and becomes
--- log(photons / count), where a count of 0 is taken as a half. A seed gives the same counts on
--- every device.
---
--- `volume:add_noise{photons=, counts=false, seed=0}`
---@param input Volume
---@param options vox.options.add_noise
---@return Volume add_noise
function vox.add_noise(input, options) end

---@class vox.options.align
--- the part as it was designed: a mesh
---@field to Mesh
--- false only refines the present pose: true or false
---@field search? boolean

---@class vox.results.align
---@field ambiguous boolean
---@field matched number
---@field matrix any[]
---@field mirrored boolean
---@field rms number
---@field scale number

--- Moves a scanned surface onto its CAD mesh, from any pose: a best-fit alignment.
---
--- It tries thousands of poses, and refines the best on the exact triangles, by iterated closest
--- points. What lies far from the CAD mesh, such as a dent, a pore or a fixture, counts for
--- nothing. It fails if under half of the surface matches.
---
--- `fit.matrix` has four rows, from the mesh to the CAD mesh. `rms` is the distance of what counts,
--- and `matched` is the share of the surface that lies on the CAD mesh. It warns, and sets a field,
--- if the part is symmetric (`ambiguous`), if it had to be `mirrored`, or if a mistaken unit needed
--- a `scale` such as 25.4 or 1000.
---
--- `mesh:align{to=, search=true}`
---@param input Mesh
---@param options vox.options.align
---@return Mesh placed
---@return vox.results.align fit
function vox.align(input, options) end

---@class vox.options.ambient_occlusion
--- each ray's direction, as {x, y, z} in the world: a list
---@field directions? table
--- how far a ray looks, in world units: a number above 0
---@field distance? number
--- sweep is fast, and march is exact: one of sweep, march
---@field method? "sweep"|"march"
--- how many, by default 256 of a Fibonacci set: a whole number from 1 to 65536
---@field rays? integer
--- makes the rays random: a whole number
---@field seed? integer
--- by default the one that render would choose: a transfer
---@field transfer? Transfer
--- cosine weighs rays by the outward normal: one of uniform, cosine
---@field weight? "uniform"|"cosine"

--- How much light from all around reaches each voxel: 1 is open, 0 is buried.
---
--- From a voxel's centre a ray is marched in each direction, in steps of half the smallest spacing
--- and from three steps out. Each trilinear sample of opacity a lets (1 - a)^(step / per) through.
--- The result is the mean over the rays.
---
--- `march` does just that. `sweep` shares sums along parallel lines, so its cost does not grow with
--- distance; docs/light.md says how close it comes. Devices agree within 0.005.
---
--- `volume:ambient_occlusion{directions=, distance=math.huge, method="sweep", rays=, seed=,
--- transfer=, weight="uniform"}`
---@param input Volume
---@param options? vox.options.ambient_occlusion
---@return Volume ambient_occlusion
function vox.ambient_occlusion(input, options) end

---@class vox.options.anisotropy
--- only voxels where this is not 0 count: a volume on the same grid
---@field mask? Volume

--- The degree of anisotropy of a mask, by mean intercept length, and its fabric's axes.
---
--- The mean intercept length of a direction is the length of its lines over the boundaries that
--- they cross. An ellipsoid is fitted to those lengths, or an ellipse for a 2D image. The degree is
--- BoneJ's, 1 - (shortest radius / longest)^2: 0 if all directions are alike, and 1 for parallel
--- rods or plates.
---
--- The lines pass through the voxels' centres, in steps of 2 voxels, or of 1.5 along the coarsest
--- axis if that is more. Nothing is random, and all devices give the same result.
---
--- `volume:anisotropy{mask=}`
---@param input Volume
---@param options? vox.options.anisotropy
---@return number degree
---@return DataTable axes
function vox.anisotropy(input, options) end

--- The sum of the faces' areas, in world units.
---
--- `mesh:area()`
---@param input Mesh
---@return number area
function vox.area(input) end

---@class vox.options.arguments
--- more, for --help: a string
---@field description? string
--- the words that come by position: a list
---@field inputs? table
--- those that come by name: a table
---@field options? table
--- what the script does, in a sentence: a string
---@field summary? string
--- to read instead of `arg`: a list
---@field words? table

--- Reads a script's command line, and gives the script a --help.
---
--- Inputs and options are declared as for vox.operation, and each input needs a name. The inputs
--- come in order, and anything may be given as NAME=VALUE or --NAME VALUE. A volume or a mesh is
--- given as a file, and is read once the other words have been checked. After --help the program
--- ends with the status 0, and after a mistake with 2.
---
--- `vox.arguments{description=, inputs=a table, options=a table, summary=, words=}`
---@param options? vox.options.arguments
---@return table arguments
function vox.arguments(options) end

---@class vox.options.array
--- its elements: a list
---@field data? table
--- the type of its elements: one of u8, i8, u16, i16, u32, i32, u64, i64, f32, f64
---@field dtype? "u8"|"i8"|"u16"|"i16"|"u32"|"i32"|"u64"|"i64"|"f32"|"f64"|string
--- how many zeros: a whole number from 0 to 1099511627776
---@field length? integer

--- Makes a flat array on the device: a counter, a lookup table or scratch.
---
--- It has `dtype` and `length`, and the methods get, set, fill, copy, totable and free. Its indices
--- start at 0, as a kernel's do. The statistics, astype, sort, unique and nonzero take it too.
---
--- `vox.array{data=, dtype="f32", length=}`
---@param options? vox.options.array
---@return Array array
function vox.array(options) end

---@class vox.options.astype
--- the new type: one of u8, i8, u16, i16, u32, i32, u64, i64, f32, f64
---@field dtype "u8"|"i8"|"u16"|"i16"|"u32"|"i32"|"u64"|"i64"|"f32"|"f64"|string

--- Converts to another type, rounding and saturating.
---
--- Values are never rescaled. Halves round to even, and as an integer NaN is 0.
---
--- `volume:astype{dtype=}`
---@param input Volume|Array
---@param options vox.options.astype
---@return Volume|Array astype
function vox.astype(input, options) end

---@class vox.options.backproject
--- from vox.cone, vox.parallel or vox.geometry: a geometry
---@field geometry Geometry
--- the result's grid; by default the field of view, at the detector's resolution: a volume or a
--- grid
---@field like? Grid|Volume
--- be the exact transpose of project: true or false
---@field matched? boolean
--- keeps the result on disk; by default, if an input or `like` is streamed: true or false
---@field stream? boolean
--- rays along each side of a pixel: a whole number from 1 to 16
---@field supersample? integer

--- Unfiltered backprojection.
---
--- Each voxel sums a bilinear sample of every view, times its own volume over the area that a pixel
--- covers there. That is ASTRA's scale, and close to the transpose of project. With `matched` it is
--- the exact transpose, which is slower. Devices agree to 3e-5 (relative L2).
---
--- `volume:backproject{geometry=, like=, matched=false, stream=, supersample=1}`
---@param input Volume
---@param options vox.options.backproject
---@return Volume backproject
function vox.backproject(input, options) end

--- The lowest and the highest corner of the box around the faces.
---
--- `mesh:bounds()`
---@param input Mesh
---@return Vector low
---@return Vector high
function vox.bounds(input) end

---@class vox.options.branches
--- the object's, in place of `mask`: a volume on the same grid
---@field distance? Volume
--- also returns each voxel's branch: true or false
---@field labels? boolean
--- the object, for its thickness: a volume on the same grid
---@field mask? Volume
--- lengths are averaged this far to each side, in voxels of the coarsest axis: a finite number from
--- 0 to 100
---@field smooth? number

--- Tables of a skeleton's branches and junctions, with length, thickness and tortuosity.
---
--- Voxels with more than two neighbours make a junction, together with all such that they touch.
--- The rest are branches. A mask that is not yet thin is thinned first, as by `skeleton`.
---
--- A branch has the columns branch, kind (link, spur, isolated or loop), from and to (junctions, or
--- 0 for none), voxels, length, chord, tortuosity (length over chord; missing for a loop or a
--- point), from_x/y/z, to_x/y/z and unit. A junction has junction, branches, voxels, x, y, z and
--- unit. With `mask` or `distance`, both get thickness, thickness_min and thickness_max: twice the
--- distance at their voxels. Lengths and positions are in the world.
---
--- `volume:branches{distance=, labels=false, mask=, smooth=4}`
---@param input Volume
---@param options? vox.options.branches
---@return DataTable branches
---@return DataTable junctions
---@return Volume? labels
function vox.branches(input, options) end

---@class vox.options.calibrate
--- from vox.cone, vox.parallel or vox.geometry: a geometry
---@field geometry Geometry
--- false finds only the offset: true or false
---@field roll? boolean

---@class vox.results.calibrate
---@field offset any[]
---@field offset_error number
---@field tilt any[]
---@field tilt_error number

--- Finds the detector's offset and roll from the scan itself, and corrects the geometry.
---
--- It takes line integrals of any scan that fbp takes, and finds the line on the detector about
--- which opposite rays mirror each other: the image of the axis of rotation. The roll may be up to
--- 10 degrees from the geometry's. What the scan cannot tell is left as it was, with a warning. The
--- offset along the axis and the other two tilts are kept.
---
--- `volume:calibrate{geometry=, roll=true}`
---@param input Volume
---@param options vox.options.calibrate
---@return Geometry geometry
---@return vox.results.calibrate found
function vox.calibrate(input, options) end

---@class vox.options.cgls
--- from vox.cone, vox.parallel or vox.geometry: a geometry
---@field geometry Geometry
--- the maximum number: a whole number of at least 1
---@field iterations integer
--- gets the iteration, the estimate and its residual; returns true to stop: a function
---@field callback? function
--- the first estimate, by default 0; it also gives the grid: a volume
---@field initial? Volume
--- the result's grid; by default the field of view, at the detector's resolution: a volume or a
--- grid
---@field like? Grid|Volume
--- keeps the result on disk; by default, if an input or `like` is streamed: true or false
---@field stream? boolean
--- rays along each side of a pixel: a whole number from 1 to 16
---@field supersample? integer
--- stop once the relative residual is this small: a number from 0 to 1
---@field tolerance? number

--- Reconstructs any scan by conjugate gradients on the least-squares problem.
---
--- It minimises |p - A x| with the matched pair of project and backproject, in far fewer iterations
--- than sirt. It takes no bounds, and on noisy data it goes on to fit the noise, so stop early.
---
--- `volume:cgls{geometry=, iterations=, callback=, initial=, like=, stream=, supersample=1,
--- tolerance=0}`
---@param input Volume
---@param options vox.options.cgls
---@return Volume volume
---@return number[] value
function vox.cgls(input, options) end

---@class vox.options.classify
--- rising, as from multi_otsu: a number or a list
---@field levels number|table
--- the label of the darkest class: a whole number from 0 to 2147483648
---@field first? integer
--- only voxels where this is not 0 count: a volume on the same grid
---@field mask? Volume

--- Labels each voxel with its phase: the number of levels that it lies above.
---
--- A voxel at a level belongs to the class below, as in threshold. NaN and voxels outside the mask
--- get 0. With first=1 no class shares that label, and measure then has a row for every class.
---
--- `volume:classify{levels=, first=0, mask=}`
---@param input Volume
---@param options vox.options.classify
---@return Volume classify
function vox.classify(input, options) end

---@class vox.options.clear_border
--- what the input is; by default u8 and floats are masks, and other integers labels: one of mask,
--- labels
---@field as? "mask"|"labels"
--- whose faces count; "xy" for thin stacks: a string
---@field axes? string
--- whether neighbours share a face, an edge or a corner: 1, 2 or 3 (or 6, 18 or 26)
---@field connectivity? 1|2|3|6|18|26
--- objects that reach beyond it go: a volume on the same grid
---@field mask? Volume

--- Clears the objects that touch the volume's faces.
---
--- A mask's objects are its connected components. Labels keep their numbers, and go as a whole. A
--- 2D image has no faces across z. With `mask`, the border is wherever that is 0, as in
--- scikit-image, which suits a round sample.
---
--- `volume:clear_border{as=, axes="xyz", connectivity=3, mask=}`
---@param input Volume
---@param options? vox.options.clear_border
---@return Volume clear_border
function vox.clear_border(input, options) end

--- Wall-clock seconds, after waiting for the device.
---
--- `vox.clock()`
---@return number clock
function vox.clock() end

---@class vox.options.closing
--- voxels to each side of the centre: one whole number or three from 0 to 16777216
---@field radius integer|number[]|Vector
--- what lies beyond the volume, as in SciPy: one of nearest, reflect, mirror, wrap, constant
---@field border? "nearest"|"reflect"|"mirror"|"wrap"|"constant"
--- a ball has the voxels within radius of its centre; three radii give an ellipsoid: one of box,
--- ball
---@field shape? "box"|"ball"
--- for a constant border; 0 if left out: a number
---@field value? number

--- Dilation and then erosion.
---
--- It fills the dark parts that the box or ball does not fit into.
---
--- `volume:closing{radius=, border="nearest", shape="box", value=}`
---@param input Volume
---@param options vox.options.closing
---@return Volume closing
function vox.closing(input, options) end

---@class vox.options.color
--- {r, g, b} from 0 to 1, evenly over the range: a list
---@field colors? table
--- by default the values' own, made even about zero if it crosses zero: two numbers, {low, high}
---@field range? number[]

--- The mesh, coloured by the values at its vertices.
---
--- A range across zero runs from blue through white to red, and any other from violet through green
--- to yellow. NaN is grey. PLY, OBJ, OFF and GLB files keep the colours.
---
--- `mesh:color{colors=, range=}`
---@param input Mesh
---@param options? vox.options.color
---@return Mesh color
function vox.color(input, options) end

--- One column of a table.
---
--- `data table:column(name)`
---@param input DataTable
---@param name string
---@return any[] value
function vox.column(input, name) end

--- The rows of several tables, one table after another.
---
--- Where a table lacks a column, its cells are missing.
---
--- `vox.concat(tables)`
---@param tables table
---@return DataTable concat
function vox.concat(tables) end

---@class vox.options.conductivity
--- the direction of the flow: x, y or z
---@field axis? "x"|"y"|"z"
--- the most, after which it warns: a whole number from 1 to 1000000
---@field iterations? integer
--- for a volume of labels: the conductivities of the labels 0, 1, 2 and so on: a list
---@field phases? table
--- the faces along the flow are sealed, or joined to the opposite ones: one of wall, periodic
---@field sides? "wall"|"periodic"
--- the relative error to stop at: a finite number from 1e-07 to 0.1
---@field tolerance? number

--- The effective conductivity of a volume of conductivities, between two of its faces.
---
--- It serves for heat, charge and diffusion alike, and has the unit of the voxels' values. 0 is an
--- insulator, and no path gives 0. Neighbours are joined by their harmonic mean. It needs about 85
--- bytes for each voxel of the paths.
---
--- `volume:conductivity{axis="z", iterations=2000, phases=, sides="wall", tolerance=0.001}`
---@param input Volume
---@param options? vox.options.conductivity
---@return number conductivity
---@return Volume field
function vox.conductivity(input, options) end

---@class vox.options.cone
--- its columns and rows: whole numbers, {x, y, z} above 0
---@field detector number[]|Vector
--- the radius of the source's path: a finite number above 0
---@field source_to_axis number
--- of each view, in degrees and any order: a list or a volume or an array
---@field angles? table|Volume|Array
--- view k is at k * arc / views degrees; by default 360: a finite number
---@field arc? number
--- 0 puts it on the axis: a finite number
---@field axis_to_detector? number
--- the detector's rows are arcs about the source, along which pixel is measured: true or false
---@field curved? boolean
--- accepts angles so small that they look like radians: true or false
---@field degrees? boolean
--- the world point that the scan is about; by default the centre of the volume: three numbers, {x,
--- y, z}
---@field isocenter? number[]|Vector
--- degrees by which the beam rises toward the detector, from square to the axis: a finite number
--- from -89 to 89
---@field laminography? number
--- moves the detector by so many columns, or by {columns, rows}: a finite number or a list
---@field offset? number|table
--- how far source and detector rise in a turn: a finite number
---@field pitch? number
--- its width and height, or one number: a finite number or a list
---@field pixel? number|table
--- instead of axis_to_detector: a finite number above 0
---@field source_to_detector? number
--- degrees from one view to the next: a finite number
---@field step? number
--- degrees that the detector turns in its plane, or {in its plane, about u, about v}: a finite
--- number or a list
---@field tilt? number|table
--- of every length: m, mm, um, nm or angstrom
---@field unit? "m"|"mm"|"um"|"nm"|"angstrom"|string
--- how many: a whole number from 1 to 1000000
---@field views? integer

--- Describes a circular or helical cone-beam scan about the z axis.
---
--- At angle a the source is at source_to_axis * (sin a, -cos a, 0), and the detector's columns step
--- along (cos a, sin a, 0), as in ASTRA. A detector of one row makes a fan beam. A helix is at the
--- isocenter's height halfway through its angles.
---
--- `vox.cone{detector=, source_to_axis=, angles=, arc=, axis_to_detector=, curved=false,
--- degrees=false, isocenter=, laminography=0, offset=0, pitch=0, pixel=1, source_to_detector=,
--- step=, tilt=0, unit=, views=}`
---@param options vox.options.cone
---@return Geometry cone
function vox.cone(options) end

---@class vox.options.contacts
--- counts 0 as a label too: true or false
---@field background? boolean
--- adds the column saddle: a volume on the same grid
---@field intensity? Volume

--- A table with a row for each pair of labels that share a face.
---
--- The rows are in the order of `a` and then of `b`, with a < b. `area` is that of the shared voxel
--- faces, which is up to 1.73 times too much for a slanted contact. `projected_area` is seen along
--- the contact's normal, and is right for a flat one at any slant. The centroid and the normal,
--- which points from a to b, are in the world.
---
--- With `intensity`, `saddle` is the highest value that is found on both sides of one of the faces.
--- For the distance transform, it is the radius of the largest ball that can pass.
---
--- `volume:contacts{background=false, intensity=}`
---@param input Volume
---@param options? vox.options.contacts
---@return DataTable contacts
function vox.contacts(input, options) end

---@class vox.options.convolve
--- the weights, one for each voxel: a volume
---@field kernel Volume
--- what lies beyond the volume, as in SciPy: one of nearest, reflect, mirror, wrap, constant
---@field border? "nearest"|"reflect"|"mirror"|"wrap"|"constant"
--- auto takes direct for up to 50 weights other than 0: one of auto, direct, fft
---@field method? "auto"|"direct"|"fft"
--- for a constant border; 0 if left out: a number
---@field value? number

--- Convolution with any kernel, directly or by FFT.
---
--- It is SciPy's ndimage.convolve: the kernel is flipped, and its centre is its voxel size // 2. By
--- FFT, the error at every voxel is about 1e-7 of the largest values in its planes, in f32. A NaN
--- spreads as far as the kernel's weights other than 0 reach; by FFT so does infinity, as NaN.
---
--- `volume:convolve{kernel=, border="nearest", method="auto", value=}`
---@param input Volume
---@param options vox.options.convolve
---@return Volume convolve
function vox.convolve(input, options) end

--- A copy with memory of its own.
---
--- `volume:copy()`
---@param input Volume|Array
---@return Volume|Array copy
function vox.copy(input) end

---@class vox.options.count
--- only voxels where this is not 0 count: a volume on the same grid
---@field mask? Volume

--- How many voxels are not 0.
---
--- NaN is left out.
---
--- `volume:count{mask=}`
---@param input Volume|Array
---@param options? vox.options.count
---@return integer count
function vox.count(input, options) end

---@class vox.options.crop
--- its first voxel: whole numbers, {x, y, z} of at least 0
---@field from? number[]|Vector
--- by default, all that follow: whole numbers, {x, y, z} above 0
---@field size? number[]|Vector

--- A box of voxels, which keep their places in the world.
---
--- `volume:crop{from={0, 0, 0}, size=}`
---@param input Volume
---@param options? vox.options.crop
---@return Volume crop
function vox.crop(input, options) end

---@class vox.options.decimate
--- the most to keep: a whole number above 0
---@field faces? integer
--- in world units: a finite number above 0
---@field tolerance? number

--- Simplifies a mesh to fewer faces, or as far as a tolerance allows.
---
--- It removes the vertices that change the shape least, by quadric edge collapse. The others keep
--- their places, normals, values and colours. A closed mesh stays closed, every part and handle
--- remains, and the rims of holes are kept whole.
---
--- With `tolerance`, the two surfaces stay within that distance of each other. It is checked both
--- ways, at several points of every face. With both options, it stops at whichever comes first. It
--- warns if it cannot get down to `faces`.
---
--- `mesh:decimate{faces=, tolerance=}`
---@param input Mesh
---@param options? vox.options.decimate
---@return Mesh decimate
function vox.decimate(input, options) end

---@class vox.options.deconvolve
--- how many: a whole number from 1 to 1000000
---@field iterations? integer
--- what the camera reads in the dark; it is subtracted, and lower values become 0: a finite number
---@field offset? number
--- the image of a point, with the volume's spacing and without its background: a volume
---@field psf? Volume
--- or a Gaussian PSF's standard deviation, in voxels: one number or three from 0 to 100000
---@field sigma? number|number[]|Vector

--- Undoes a known blur, by Richardson and Lucy's method.
---
--- The object is estimated beyond the volume too, as far as the PSF reaches, so the borders do not
--- ring and a constant stays constant. The PSF is scaled to a sum of 1, and its centre is its voxel
--- size // 2. More iterations sharpen more, and bring out more noise. NaN and infinity count as not
--- measured, and stay as they are. It needs six volumes of floats with that margin, or streams.
--- Devices agree to about 1e-5 of the largest value.
---
--- `volume:deconvolve{iterations=20, offset=, psf=, sigma=}`
---@param input Volume
---@param options? vox.options.deconvolve
---@return Volume deconvolve
function vox.deconvolve(input, options) end

---@class vox.options.deviation
--- the part as it was designed: a mesh
---@field from Mesh
--- false also takes an open CAD mesh: true or false
---@field signed? boolean

--- The mesh, with each vertex's distance from a CAD mesh: a nominal-actual comparison.
---
--- The distances become its `values`. They are to the nearest point of the exact triangles, in this
--- mesh's unit, and positive outside the CAD mesh, where there is excess material. The two must lie
--- in the same place, as after align. The error is about 2e-7 of the CAD mesh's size.
---
--- `mesh:deviation{from=, signed=true}`
---@param input Mesh
---@param options vox.options.deviation
---@return Mesh deviation
function vox.deviation(input, options) end

---@class vox.results.device
---@field free_memory integer
---@field index integer
---@field kind string
---@field like_gpu boolean
---@field memory integer
---@field name string
---@field processors integer
---@field shared_memory integer
---@field target string
---@field watchdog boolean

--- Describes the device in use.
---
--- `watchdog` is true where a display ends long launches. `like_gpu` is false on `cpu`, except
--- under --record: an operation that has kernels of its own for the CPU should choose by it.
---
--- `vox.device()`
---@return vox.results.device device
function vox.device() end

---@class vox.options.dilate
--- voxels to each side of the centre: one whole number or three from 0 to 16777216
---@field radius integer|number[]|Vector
--- what lies beyond the volume, as in SciPy: one of nearest, reflect, mirror, wrap, constant
---@field border? "nearest"|"reflect"|"mirror"|"wrap"|"constant"
--- a ball has the voxels within radius of its centre; three radii give an ellipsoid: one of box,
--- ball
---@field shape? "box"|"ball"
--- for a constant border; 0 if left out: a number
---@field value? number

--- The highest value in a box or ball around each voxel.
---
--- On a mask it grows the objects. NaN is passed over.
---
--- `volume:dilate{radius=, border="nearest", shape="box", value=}`
---@param input Volume
---@param options vox.options.dilate
---@return Volume dilate
function vox.dilate(input, options) end

---@class vox.options.distance
--- zero voxels get minus their distance to the nearest set one: true or false
---@field signed? boolean

--- Exact Euclidean distance transform: to the nearest zero voxel, in world units.
---
--- It runs from centre to centre, and nothing lies beyond the volume: without a zero voxel it is
--- infinity. With cubic voxels the squared distance is exact up to 4,096 voxels, and otherwise good
--- to a relative 1e-6. All devices give the same bits.
---
--- `volume:distance{signed=false}`
---@param input Volume
---@param options? vox.options.distance
---@return Volume distance
function vox.distance(input, options) end

---@class vox.options.drainage
--- along which the fluid enters: x, y or z
---@field axis? "x"|"y"|"z"
--- of a ball's steps: 1, 2 or 3 (or 6, 18 or 26)
---@field connectivity? 1|2|3|6|18|26
--- in degrees: a finite number from 0 to 180
---@field contact_angle? number
--- the face across that axis, or all faces of the volume: one of low, high, all
---@field inlet? "low"|"high"|"all"
--- in N/m: a finite number above 0
---@field surface_tension? number

--- The diameter of the largest ball that reaches each voxel of a mask from one face.
---
--- It models a fluid that does not wet, such as mercury, at every pressure at once. A wide pore
--- behind a narrow neck has the neck's diameter, and one that cannot be reached has 0. The balls
--- are those of `local_thickness`. The displaced fluid is never trapped.
---
--- The curve has a row for each diameter, from the largest down, with the share of the mask that is
--- filled by then. With `surface_tension` and `contact_angle` it has the capillary pressure in
--- pascals too, for which the grid needs a unit.
---
--- `volume:drainage{axis="z", connectivity=1, contact_angle=, inlet="low", surface_tension=}`
---@param input Volume
---@param options? vox.options.drainage
---@return Volume diameters
---@return DataTable curve
---@return number? breakthrough
function vox.drainage(input, options) end

---@class vox.options.each
--- what resumed results depend on, in place of the function's variables: any value
---@field depends? any
--- a folder for records of finished files: a path
---@field resume? string

--- Calls a function for each file of a batch, and goes on past those that fail.
---
--- The function gets the path and its place in the list. Each failure is reported at once. Under
--- MPI the ranks take the files in turn, and all get the results. With resume=, a file that an
--- earlier run finished is skipped, and its result is recalled; results must then be numbers, text,
--- tables or lists of those. It is done again if it has changed, or another file that was read for
--- it has, or a variable that the function uses from outside.
---
--- `vox.each(files, work, {depends=, resume=})`
---@param files string|table
---@param work function
---@param options? vox.options.each
---@return any[] results
---@return table[] failures
function vox.each(files, work, options) end

--- The volume inside a closed mesh, in world units.
---
--- It is negative for a mesh that is inside out, and counts overlapping parts twice. For a mesh
--- with holes or flipped faces the same signed sum is no volume, and comes with a warning.
---
--- `mesh:enclosed_volume()`
---@param input Mesh
---@return number enclosed_volume
function vox.enclosed_volume(input) end

--- Whether two volumes have the same grid and exactly the same values.
---
--- Their types may differ, and NaN equals NaN. `with{like=}` ignores the grid.
---
--- `volume:equals(other)`
---@param input Volume
---@param other Volume
---@return boolean equals
function vox.equals(input, other) end

---@class vox.options.erode
--- voxels to each side of the centre: one whole number or three from 0 to 16777216
---@field radius integer|number[]|Vector
--- what lies beyond the volume, as in SciPy: one of nearest, reflect, mirror, wrap, constant
---@field border? "nearest"|"reflect"|"mirror"|"wrap"|"constant"
--- a ball has the voxels within radius of its centre; three radii give an ellipsoid: one of box,
--- ball
---@field shape? "box"|"ball"
--- for a constant border; 0 if left out: a number
---@field value? number

--- The lowest value in a box or ball around each voxel.
---
--- On a mask it shrinks the objects. NaN is passed over.
---
--- `volume:erode{radius=, border="nearest", shape="box", value=}`
---@param input Volume
---@param options vox.options.erode
---@return Volume erode
function vox.erode(input, options) end

---@class vox.options.euler_number
--- of the set voxels: 1, 2 or 3 (or 6, 18 or 26)
---@field connectivity? 1|2|3|6|18|26
--- for a sample cut from more: true or false
---@field edge_correction? boolean

--- The Euler number of a mask: its components, minus its loops, plus its cavities.
---
--- In a 2D image it is the components minus the holes. Beyond the volume is background.
---
--- With `edge_correction` it is the volume's share of the Euler number of the larger structure that
--- it was cut from, after Odgaard and Gundersen. That is BoneJ's corrected Euler number, a multiple
--- of 1/8. For each label's own, use measure{euler_number=true}.
---
--- `volume:euler_number{connectivity=3, edge_correction=false}`
---@param input Volume
---@param options? vox.options.euler_number
---@return number euler_number
function vox.euler_number(input, options) end

---@class vox.options.expand_labels
--- in world units: a number of at least 0
---@field distance number

--- Grows labels into the background by a distance, without overlap.
---
--- A background voxel takes the label of the nearest labelled voxel, if that is at most `distance`
--- away from centre to centre. Of several that are equally near, the lowest label wins. An infinite
--- distance gives the Voronoi cells of the objects.
---
--- `volume:expand_labels{distance=}`
---@param input Volume
---@param options vox.options.expand_labels
---@return Volume expand_labels
function vox.expand_labels(input, options) end

---@class vox.options.extended_maxima
--- peaks of this or less are ignored: a finite number above 0
---@field h number
--- whether neighbours share a face, an edge or a corner: 1, 2 or 3 (or 6, 18 or 26)
---@field connectivity? 1|2|3|6|18|26
--- voxels where this is 0 are ignored, as are NaN voxels: a volume on the same grid
---@field mask? Volume

--- Marks each peak of more than h, as far as h below its top.
---
--- These are the regional maxima of suppress_maxima, as in MATLAB and MorphoLibJ. Equal peaks with
--- a shallow saddle between them make one region, so they suit a watershed's markers. A flat image
--- is one region.
---
--- `volume:extended_maxima{h=, connectivity=3, mask=}`
---@param input Volume
---@param options vox.options.extended_maxima
---@return Volume extended_maxima
function vox.extended_maxima(input, options) end

---@class vox.options.extended_minima
--- pits of this or less are ignored: a finite number above 0
---@field h number
--- whether neighbours share a face, an edge or a corner: 1, 2 or 3 (or 6, 18 or 26)
---@field connectivity? 1|2|3|6|18|26
--- voxels where this is 0 are ignored, as are NaN voxels: a volume on the same grid
---@field mask? Volume

--- Marks each pit of more than h, as far as h above its bottom.
---
--- These are the regional minima of suppress_minima, as in MATLAB and MorphoLibJ. Equal pits with a
--- shallow saddle between them make one region, so they suit a watershed's markers. A flat image is
--- one region.
---
--- `volume:extended_minima{h=, connectivity=3, mask=}`
---@param input Volume
---@param options vox.options.extended_minima
---@return Volume extended_minima
function vox.extended_minima(input, options) end

---@class vox.options.fbp
--- from vox.cone, vox.parallel or vox.geometry: a geometry
---@field geometry Geometry
--- where the filter ends, as a share of the detector's Nyquist frequency: a finite number above 0
--- and of at most 1
---@field cutoff? number
--- continues the rows of an object that is wider than the detector; false only silences the warning
--- of one: true or false
---@field extend? boolean
--- from sharpest to smoothest: one of ramp, shepp-logan, cosine, hann
---@field filter? "ramp"|"shepp-logan"|"cosine"|"hann"
--- the result's grid; by default the field of view, at the detector's resolution: a volume or a
--- grid
---@field like? Grid|Volume
--- sets what not all views see to 0: true or false
---@field mask? boolean
--- fourier, for a parallel beam, is several times as fast on large slices: one of direct, fourier
---@field method? "direct"|"fourier"
--- keeps the result on disk; by default, if an input or `like` is streamed: true or false
---@field stream? boolean

--- Reconstructs a circular or helical scan by filtered backprojection (FBP or FDK).
---
--- It takes line integrals, as normalize gives them. The weights for uneven or repeated angles, a
--- short scan, an offset detector, laminography and a helix come from the geometry. Any other path
--- or too short an arc is refused; sirt and cgls take those. Devices agree to 1e-4 (relative L2).
---
--- `volume:fbp{geometry=, cutoff=1, extend=, filter="ramp", like=, mask=false, method="direct",
--- stream=}`
---@param input Volume
---@param options vox.options.fbp
---@return Volume fbp
function vox.fbp(input, options) end

---@class vox.options.fft
--- the axes to transform: one of xyz, xy, xz, yz, x, y, z
---@field axes? "xyz"|"xy"|"xz"|"yz"|"x"|"y"|"z"
--- the input's imaginary part: a volume on the same grid
---@field imaginary? Volume

--- The discrete Fourier transform, of any size.
---
--- It is NumPy's fftn: it is not scaled, and the frequency 0 is the first voxel. Bin k of an axis
--- of n voxels has k / n cycles per voxel, or (k - n) / n in the second half. The results keep the
--- input's grid, so that ifft returns to it. Sides with no prime factor above 7 are the fastest.
--- The error is about 2e-7 in f32, relative to the spectrum's norm. A NaN reaches every bin.
---
--- `volume:fft{axes="xyz", imaginary=}`
---@param input Volume
---@param options? vox.options.fft
---@return Volume real
---@return Volume imaginary
function vox.fft(input, options) end

--- The paths that match a pattern, in natural order: 2 before 10.
---
--- The pattern is the shell's: * ? [a-z] {a,b} and ~. A folder means all in it.
---
--- `vox.files(pattern)`
---@param pattern string
---@return string[] paths
function vox.files(pattern) end

---@class vox.options.fill
--- it must fit the type: a number
---@field value number

--- Sets every voxel to one value, in place.
---
--- `volume:fill{value=}`
---@param input Volume|Array
---@param options vox.options.fill
---@return Volume|Array fill
function vox.fill(input, options) end

---@class vox.options.fill_holes
--- fills each slice across it by itself: x, y or z
---@field axis? "x"|"y"|"z"
--- of the background: 1, 2 or 3 (or 6, 18 or 26)
---@field connectivity? 1|2|3|6|18|26

--- Fills holes: background that is not connected to the border.
---
--- A 2D image is filled in its plane.
---
--- `volume:fill_holes{axis=, connectivity=1}`
---@param input Volume
---@param options? vox.options.fill_holes
---@return Volume fill_holes
function vox.fill_holes(input, options) end

---@class vox.options.find_center
--- from vox.cone, vox.parallel or vox.geometry: a geometry
---@field geometry Geometry
--- the middle of the rows to compare; by default the one level with the source: a finite number
---@field row? number
--- how many to average: a whole number above 0
---@field rows? integer

--- Finds the centre of rotation on the detector, and corrects the geometry's offset.
---
--- It takes line integrals of any scan that fbp takes, and finds the column at which rays along the
--- same line agree best. The axis may be anywhere but in the outer 4% of the detector. The
--- geometry's own offset along the rows is replaced, not relied on. calibrate also finds the roll.
---
--- `volume:find_center{geometry=, row=, rows=8}`
---@param input Volume
---@param options vox.options.find_center
---@return Geometry geometry
---@return number column
function vox.find_center(input, options) end

---@class vox.options.find_hardening
--- from vox.cone, vox.parallel or vox.geometry: a geometry
---@field geometry Geometry
--- the detector row of the slab; by default first the one level with the source: a finite number
---@field row? number

--- Finds the polynomial that corrects beam hardening, from the scan itself.
---
--- It reconstructs a thin, binned slab from p, p^2 and higher powers, and mixes them so that the
--- material is even and the air is 0. It needs an object of one material, and a geometry that fbp
--- takes, with the axis already found. The polynomial rises, and its first coefficient is 1. A scan
--- with no cupping gives {1}, and so, with a warning, does one that cannot tell.
---
--- `volume:find_hardening{geometry=, row=}`
---@param input Volume
---@param options vox.options.find_hardening
---@return number[] coefficients
---@return number cupping
function vox.find_hardening(input, options) end

---@class vox.options.find_surface
--- of the first guess; by default midway between the air and the material: a finite number
---@field level? number
--- keeps the walls of closed pores: true or false
---@field pores? boolean
--- in voxels; more gives less noise, but rounder edges: a finite number from 0.75 to 2
---@field sigma? number
--- leaves out bodies below this share of the largest; 1 keeps only that: a finite number from 0 to
--- 1
---@field specks? number

---@class vox.results.find_surface
---@field air number
---@field level number
---@field material number
---@field specks integer
---@field weak number

--- The surface of a scanned part, to a fraction of a voxel: surface determination.
---
--- It separates the part from the air, leaves out its pores and loose specks, and then moves each
--- vertex to the edge nearby. So the result hardly depends on the level, on cupping or on blur. The
--- part must be brighter than the air. Where it reaches the faces of the scan, the mesh is open.
---
--- The mesh has normals. Its values are the sum of the two curvatures, per voxel and positive where
--- it is convex. They are NaN where no clear edge was found, and `found.weak` is the share of
--- those.
---
--- `volume:find_surface{level=, pores=false, sigma=1, specks=0.01}`
---@param input Volume
---@param options? vox.options.find_surface
---@return Mesh surface
---@return vox.results.find_surface found
function vox.find_surface(input, options) end

---@class vox.options.fista
--- from vox.cone, vox.parallel or vox.geometry: a geometry
---@field geometry Geometry
--- gets the iteration, the estimate and its residual; returns true to stop: a function
---@field callback? function
--- the first estimate, by default 0; it also gives the grid: a volume
---@field initial? Volume
--- passes through all the views; by default, until it has converged: a whole number of at least 1
---@field iterations? integer
--- the result's grid; by default the field of view, at the detector's resolution: a volume or a
--- grid
---@field like? Grid|Volume
--- the upper bound: a number
---@field max? number
--- the lower bound on voxel values: a number
---@field min? number
--- keeps the result on disk; by default, if an input or `like` is streamed: true or false
---@field stream? boolean
--- multiplies tv; more gives flatter regions, and less keeps finer detail: a finite number of at
--- least 0
---@field strength? number
--- ordered subsets to begin with, by default one for every 30 views and at most 16: a whole number
--- from 1 to 1000
---@field subsets? integer
--- rays along each side of a pixel: a whole number from 1 to 16
---@field supersample? integer
--- stop once the relative residual is this small: a number from 0 to 1
---@field tolerance? number
--- the weight of total variation; by default it is chosen: a finite number of at least 0
---@field tv? number
--- of tv_denoise in each step: a whole number from 1 to 1000
---@field tv_iterations? integer

--- Reconstructs a sparse, noisy or limited-angle scan, regularised by total variation.
---
--- It minimises |p - A x|^2 / 2 + tv * TV(x) between min and max, where A is the matched project
--- and TV is that of tv_denoise. It finds its own step. Without `tv` it chooses one from the noise
--- of the projections and the size of the voxels. Without `iterations` it stops when ten of them
--- lower the objective by under 0.1%, and warns if 1000 do not get there.
---
--- `volume:fista{geometry=, callback=, initial=, iterations=, like=, max=math.huge, min=0, stream=,
--- strength=1, subsets=, supersample=1, tolerance=0, tv=, tv_iterations=10}`
---@param input Volume
---@param options vox.options.fista
---@return Volume volume
---@return number[] value
---@return number tv
function vox.fista(input, options) end

---@class vox.options.fit
--- a point on the feature, or nearer to it than to any other: three numbers, {x, y, z}
---@field near number[]|Vector
--- to fit: one of plane, sphere, cylinder, cone
---@field shape? "plane"|"sphere"|"cylinder"|"cone"

---@class vox.results.fit
---@field area number
---@field center Vector
---@field form number
---@field rms number
---@field shape string

--- Fits a plane, a sphere, a cylinder or a cone to the feature at a point of a mesh.
---
--- The feature is the connected surface about the point nearest to `near` that follows the shape.
--- It ends at edges and fillets, and leaves out what is over four times `rms` away. The fit is by
--- least squares of the true distances, weighted by area.
---
--- Every result has `center`, `area`, `rms` and `form`, which is the distance from the lowest to
--- the highest point. A plane's `axis` is its normal. The others have a `diameter`, and `hole` is
--- true if they are hollow. A cylinder and a cone have an `axis` and a `length`, with the centre
--- and the diameter halfway along. A cone also has its `apex`, and its whole `angle` in degrees.
---
--- `mesh:fit{near=, shape="plane"}`
---@param input Mesh
---@param options vox.options.fit
---@return vox.results.fit fit
function vox.fit(input, options) end

---@class vox.options.flip
--- the one to reverse: x, y or z
---@field axis "x"|"y"|"z"

--- Reverses the voxels along one axis.
---
--- The grid stays as it is, so the object is mirrored.
---
--- `volume:flip{axis=}`
---@param input Volume
---@param options vox.options.flip
---@return Volume flip
function vox.flip(input, options) end

--- Releases the device memory now, without waiting for Lua's collector.
---
--- `local v <close> = ...` does this when its block ends. Later use is an error.
---
--- `volume:free()`
---@param input Volume|Array|Texture
function vox.free(input) end

---@class vox.options.gaussian
--- in voxels; 0 leaves an axis alone: one number or three from 0 to 100000
---@field sigma number|number[]|Vector
--- what lies beyond the volume, as in SciPy: one of nearest, reflect, mirror, wrap, constant
---@field border? "nearest"|"reflect"|"mirror"|"wrap"|"constant"
--- of the derivative along each axis: one whole number or three from 0 to 8
---@field order? integer|number[]|Vector
--- its reach, in sigmas: a finite number from 1 to 10
---@field truncate? number
--- for a constant border; 0 if left out: a number
---@field value? number

--- Gaussian blur, or its derivatives.
---
--- It is SciPy's gaussian_filter. Devices agree to about 1e-6 of the largest value in f32. A NaN
--- spreads as far as the filter reaches.
---
--- With `order` it is a derivative along the volume's own axes, per unit length: SciPy's, divided
--- by the spacing to that power. As in SciPy, a constant has a second derivative of about 0.001 of
--- its value over sigma squared, unless `truncate` is raised to 6.
---
--- `volume:gaussian{sigma=, border="nearest", order=0, truncate=4, value=}`
---@param input Volume
---@param options vox.options.gaussian
---@return Volume gaussian
function vox.gaussian(input, options) end

---@class vox.options.geometry
--- its columns and rows: whole numbers, {x, y, z} above 0
---@field detector number[]|Vector
--- 12 numbers for each view: a list or a volume
---@field vectors table|Volume
--- the shape of the beam: one of cone, parallel
---@field beam? "cone"|"parallel"
--- the world point that the scan is about; by default the centre of the volume: three numbers, {x,
--- y, z}
---@field isocenter? number[]|Vector
--- of every length: m, mm, um, nm or angstrom
---@field unit? "m"|"mm"|"um"|"nm"|"angstrom"|string

--- Describes a scan along any path, by ASTRA's 12 numbers for each view.
---
--- They are the source (for a parallel beam, the direction of the rays), the detector's centre, the
--- step from one column to the next and the step from one row to the next, each as x, y, z from the
--- isocenter. Every geometry has the fields beam, views, detector, pixel, vectors, unit and
--- isocenter; those of vox.cone and vox.parallel also have angles, offset and tilt. g:with{offset=,
--- tilt=} gives any geometry with its detector moved, as vox.cone describes.
---
--- `vox.geometry{detector=, vectors=, beam="cone", isocenter=, unit=}`
---@param options vox.options.geometry
---@return Geometry geometry
function vox.geometry(options) end

--- One voxel, or one element of an array, counted from 0.
---
--- It waits for the device, so use totable for many. A 2D image needs no z.
---
--- `volume:get(x, y, z)`
---@param input Volume|Array
---@param x integer
---@param y? integer
---@param z? integer
---@return number get
function vox.get(input, x, y, z) end

---@class vox.options.gradient
--- sobel also smooths: one of central, sobel
---@field method? "central"|"sobel"

--- The derivatives along the volume's x, y and z, per unit length.
---
--- `central` is NumPy's gradient, one-sided on the border. `sobel` is SciPy's, with the border
--- repeated, divided by 32 and by the spacing. The results are f32, or f64 from f64 and from 32-
--- and 64-bit integers. Devices agree exactly.
---
--- `volume:gradient{method="central"}`
---@param input Volume
---@param options? vox.options.gradient
---@return Volume dx
---@return Volume dy
---@return Volume dz
function vox.gradient(input, options) end

---@class vox.options.grid
--- where x, y and z point: three vectors, one for each axis
---@field direction? (number[]|Vector)[]
--- supplies what other options do not: a volume or a grid
---@field like? Grid|Volume
--- the centre of voxel 0,0,0: three numbers, {x, y, z}
---@field origin? number[]|Vector
--- voxels along each axis: whole numbers, {x, y, z} above 0
---@field size? number[]|Vector
--- the size of a voxel: one number or three above 0
---@field spacing? number|number[]|Vector
--- of spacing and origin: m, mm, um, nm or angstrom
---@field unit? "m"|"mm"|"um"|"nm"|"angstrom"|string

--- Describes where voxels lie, without making any, for `like=`.
---
--- `vox.grid{direction=, like=, origin=, size=, spacing=, unit=}`
---@param options? vox.options.grid
---@return Grid grid
function vox.grid(options) end

---@class vox.options.group
--- the column or columns that name a group: a string or a list
---@field by string|table
--- columns, each of which gives NAME_max: a string or a list
---@field max? string|table
--- columns, each of which gives NAME_mean: a string or a list
---@field mean? string|table
--- columns, each of which gives NAME_min: a string or a list
---@field min? string|table
--- columns, each of which gives NAME_sum: a string or a list
---@field sum? string|table

--- One row for each value of a column, with a count of the rows that have it.
---
--- The groups are sorted. Rows whose `by` is missing or NaN make a group of their own, which comes
--- last. The statistics leave out missing cells and NaN, and take true and false as 1 and 0.
---
--- `data table:group{by=, max=, mean=, min=, sum=}`
---@param input DataTable
---@param options vox.options.group
---@return DataTable group
function vox.group(input, options) end

---@class vox.options.h_maxima
--- the least height of a peak: a finite number above 0
---@field h number
--- whether neighbours share a face, an edge or a corner: 1, 2 or 3 (or 6, 18 or 26)
---@field connectivity? 1|2|3|6|18|26
--- voxels where this is 0 are ignored, as are NaN voxels: a volume on the same grid
---@field mask? Volume

--- Marks the peaks that stand at least h above their surroundings.
---
--- A voxel is marked if every path from it to a higher one first drops by h or more. That is where
--- f - h, reconstructed by dilation under f, is unchanged. Peaks may touch the border. Nothing is
--- marked if h exceeds the range of the values.
---
--- `volume:h_maxima{h=, connectivity=3, mask=}`
---@param input Volume
---@param options vox.options.h_maxima
---@return Volume h_maxima
function vox.h_maxima(input, options) end

---@class vox.options.h_minima
--- the least depth of a pit: a finite number above 0
---@field h number
--- whether neighbours share a face, an edge or a corner: 1, 2 or 3 (or 6, 18 or 26)
---@field connectivity? 1|2|3|6|18|26
--- voxels where this is 0 are ignored, as are NaN voxels: a volume on the same grid
---@field mask? Volume

--- Marks the pits that lie at least h below their surroundings.
---
--- A voxel is marked if every path from it to a lower one first climbs by h or more. It is h_maxima
--- with the values turned over.
---
--- `volume:h_minima{h=, connectivity=3, mask=}`
---@param input Volume
---@param options vox.options.h_minima
---@return Volume h_minima
function vox.h_minima(input, options) end

--- Explains an operation or a value, or lists the operations.
---
--- Given a family or any other word, it lists the operations that are about it.
---
--- `vox.help(name)`
---@param name? any
function vox.help(name) end

---@class vox.options.hessian_eigenvalues
--- in voxels: one number or three from 0 to 1000
---@field sigma number|number[]|Vector
--- what lies beyond the volume, as in SciPy: one of nearest, reflect, mirror
---@field border? "nearest"|"reflect"|"mirror"

--- The principal curvatures of the values: of tubes, plates and blobs.
---
--- They are the eigenvalues of the matrix of second Gaussian derivatives, per unit length squared,
--- on any grid. A bright plate has one that is far below 0, a bright tube two and a bright blob
--- three. A 2D image has only `low` and `high`, and `middle` is their mean.
---
--- From a sigma of 1 on, the derivatives are SciPy's with truncate=6, to 1e-5 of the largest. Below
--- that they turn into central differences. They are exactly 0 where the values are constant. A NaN
--- spreads as far as the filter reaches. The results are f32, or f64 from f64 and from integers of
--- 32 bits or more.
---
--- `volume:hessian_eigenvalues{sigma=, border="nearest"}`
---@param input Volume
---@param options vox.options.hessian_eigenvalues
---@return Volume low
---@return Volume middle
---@return Volume high
function vox.hessian_eigenvalues(input, options) end

---@class vox.options.histogram
--- how many: a whole number from 1 to 16777216
---@field bins? integer
--- only voxels where this is not 0 count: a volume on the same grid
---@field mask? Volume
--- by default from the minimum to the maximum: two numbers, {low, high}
---@field range? number[]

--- Counts the voxels in bins of equal width.
---
--- As in NumPy, a bin includes its lower edge, and the last its upper edge too. NaN and values
--- outside the range are left out.
---
--- `volume:histogram{bins=256, mask=, range=}`
---@param input Volume|Array
---@param options? vox.options.histogram
---@return integer[] counts
---@return number[] edges
function vox.histogram(input, options) end

---@class vox.options.ifft
--- the axes to transform: one of xyz, xy, xz, yz, x, y, z
---@field axes? "xyz"|"xy"|"xz"|"yz"|"x"|"y"|"z"

--- The inverse of fft.
---
--- It is NumPy's ifftn, which divides by the number of voxels that it transforms.
---
--- `real:ifft(imaginary, {axes="xyz"})`
---@param real Volume
---@param imaginary Volume
---@param options? vox.options.ifft
---@return Volume real
---@return Volume imaginary
function vox.ifft(real, imaginary, options) end

---@class vox.options.info
--- VTP, VTI: the name of the array to read: any value
---@field array? any
--- raw: their byte order: any value
---@field big_endian? any
--- which channel, by name or from 0, if there are several: a whole number or a string
---@field channel? integer|string
--- HDF5: its path in the file; Zarr: its path in the store: any value
---@field dataset? any
--- raw: the type of the voxels: any value
---@field dtype? any
--- a region's corner: whole numbers, {x, y, z} of at least 0
---@field from? number[]|Vector
--- Zarr: reads the image's labels of this name: any value
---@field labels? any
--- Zarr: which level of a pyramid; 0, the finest, by default: any value
---@field level? any
--- raw: bytes to skip: any value
---@field offset? any
--- which of a file's or a folder's volumes, from 0: a whole number of at least 0
---@field series? integer
--- raw: the file's voxels, {x, y, z}: any value
---@field shape? any
--- VTP, STL, PLY, OFF, OBJ, 3MF: is added to each vertex, before that is rounded to 32 bits: any
--- value
---@field shift? any
--- a region's size: whole numbers, {x, y, z} above 0
---@field size? number[]|Vector
--- replaces the file's: one number or three above 0
---@field spacing? number|number[]|Vector
--- takes every nth voxel: one whole number or three above 0
---@field step? integer|number[]|Vector
--- leaves it on disk, to work in slabs: true or false
---@field stream? boolean
--- which time point, from 0: a whole number of at least 0
---@field time? integer
--- converts to this, or names a missing one: m, mm, um, nm or angstrom
---@field unit? "m"|"mm"|"um"|"nm"|"angstrom"|string

--- Describes a file or a folder of slices, without reading its voxels.
---
--- It has the `format`, and what the file `holds`: a volume, a mesh or a data table. For a volume
--- it has the `grid` that `read` would give with these options and that grid's fields, `dtype`,
--- `bytes`, any `channel_names`, `time_step` and names of `labels`, and the numbers of `channels`,
--- `times`, `series` and a pyramid's `levels`. Of a file with several series it describes the
--- first, unless you choose. Other files are read whole. A mesh gives `vertex_count`, `face_count`
--- and `unit`, and a table `rows` and `columns`.
---
--- `vox.info(path, {array=, big_endian=, channel=, dataset=, dtype=, from=, labels=, level=,
--- offset=, series=, shape=, shift=, size=, spacing=, step=, stream=, time=, unit=})`
---@param path string|table
---@param options? vox.options.info
---@return table info
---@return any? value
function vox.info(path, options) end

---@class vox.options.inspect
--- the part as it was designed: a mesh
---@field cad? Mesh
--- to fit: each has a shape, x, y and z, and perhaps a diameter, tolerance and form: a data table
---@field features? DataTable
--- of the first guess; by default midway between the air and the material: a finite number
---@field level? number
--- the largest diameter that passes: a finite number above 0
---@field max_pore? number
--- the most that passes, in percent: a finite number above 0
---@field max_porosity? number
--- the thinnest wall that passes: a finite number above 0
---@field min_wall? number
--- prints nothing but warnings: true or false
---@field quiet? boolean
--- in voxels; more gives less noise, but rounder edges: a finite number from 0.75 to 2
---@field sigma? number
--- of a scan that states none: one number or three above 0
---@field spacing? number|number[]|Vector
--- leaves the scans' files on disk: true or false
---@field stream? boolean
--- of the report: a string
---@field title? string
--- the most that the surface may deviate from it, either way: a finite number above 0
---@field tolerance? number
--- of that spacing: m, mm, um, nm or angstrom
---@field unit? "m"|"mm"|"um"|"nm"|"angstrom"|string

---@class vox.results.inspect
---@field deviations DataTable
---@field features DataTable
---@field pores DataTable
---@field report Report
---@field summary DataTable
---@field thin_walls DataTable
---@field verdict string

--- Inspects a scanned part: deviation from its CAD mesh, walls, pores and features.
---
--- It finds the surface of the scan's largest body, aligns it to the CAD mesh, and measures it. All
--- lengths are in the CAD mesh's place and unit, or without one in the scan's. The `verdict` is
--- pass, fail, incomplete if some of the part was not inspected, or "no limits".
---
--- The result has the `report`, and the tables `summary`, `pores`, `features`, `deviations` and
--- `thin_walls`, whose columns state their units. The shell writes those beside the report. A list
--- of scans gives a row of `summary` for each. One scan also gives its `surface` with the
--- deviations, the `labels` of its pores, and the `fit` of align.
---
--- `scan:inspect{cad=, features=, level=, max_pore=, max_porosity=, min_wall=, quiet=false,
--- sigma=1, spacing=, stream=, title=, tolerance=, unit=}`
---@param scan Volume|string|table
---@param options? vox.options.inspect
---@return vox.results.inspect inspect
function vox.inspect(scan, options) end

--- Whether the mesh has no holes and no flipped faces.
---
--- Each edge must be run along as often in one direction as in the other. Vertices at the same
--- position count as one. `topology` says what is wrong with a mesh that is not closed.
---
--- `mesh:is_closed()`
---@param input Mesh
---@return boolean is_closed
function vox.is_closed(input) end

---@class vox.options.isosurface
--- the value on the surface: a finite number
---@field level number
--- cap it at the faces of the volume: true or false
---@field closed? boolean
--- which side is solid: one of above, below
---@field inside? "above"|"below"
--- add normals, from the gradient: true or false
---@field normals? boolean

--- The surface on which a volume crosses a level, by marching cubes.
---
--- The mesh is manifold, its faces point outward, and its vertices are shared and in world
--- coordinates. A voxel that equals the level, or is NaN, is outside. For a mask use level 0.5. A
--- streamed volume gives the same mesh, streamed.
---
--- `volume:isosurface{level=, closed=false, inside="above", normals=false}`
---@param input Volume
---@param options vox.options.isosurface
---@return Mesh isosurface
function vox.isosurface(input, options) end

---@class vox.options.join
--- the column that matches rows: a string
---@field on? string
--- for the other's names that are taken: a string
---@field suffix? string

--- A table with another's columns beside its own, matched by one column.
---
--- Every row of the first table stays, with missing cells where the other has no such row. A column
--- that both have appears once if they agree, and otherwise the other's gets `suffix`.
---
--- `data table:join(other, {on="label", suffix="_2"})`
---@param input DataTable
---@param other DataTable
---@param options? vox.options.join
---@return DataTable join
function vox.join(input, other, options) end

---@class vox.options.kernel
--- macros, as in {N=4, FAST=true}: a table
---@field defines? table
--- which kernel, if there are several: a string
---@field entry? string
--- relative to the calling script, or a built-in's name: a path
---@field file? string
--- folders for #include, relative to the calling script: a path or a list
---@field include? string|table
--- for NVRTC, as in {"--use_fast_math"}: a string or a list
---@field options? string|table
--- a value for each placeholder: a table
---@field params? table
--- the template's text: a string
---@field source? string

--- Fills a CUDA template, compiles it or finds it in the cache, and returns one kernel.
---
--- `k:launch({grid=, block=, shared=}, ...)` or `k:launch({over=v.size}, ...)` runs it, after
--- checking the arguments against its signature. `k:constant(name, data)` fills a __constant__ or
--- __device__ variable, and `k:array(parameter, list)` lays out a list of structs for a pointer.
--- `k.source` is the filled text and `k.ptx` its PTX. docs/templates.md has the rest.
---
--- `vox.kernel{defines=, entry=, file=, include=, options=, params=a table, source=}`
---@param options? vox.options.kernel
---@return Kernel kernel
function vox.kernel(options) end

---@class vox.options.label
--- whether neighbours share a face, an edge or a corner: 1, 2 or 3 (or 6, 18 or 26)
---@field connectivity? 1|2|3|6|18|26

--- Connected-component labelling of a mask.
---
--- Components are numbered from 1 by their first voxel in memory order, as in SciPy.
---
--- `volume:label{connectivity=3}`
---@param input Volume
---@param options? vox.options.label
---@return Volume labels
---@return integer count
function vox.label(input, options) end

---@class vox.options.linearize
--- {c1, c2, ...}, from the linear term up; {1} changes nothing: a list
---@field coefficients table

--- Corrects beam hardening by a polynomial of the line integrals: c1 p + c2 p^2 + ...
---
--- The coefficients come from find_hardening, from a scanner's header or from a step wedge. It
--- warns if the polynomial falls within the range of the line integrals.
---
--- `volume:linearize{coefficients=}`
---@param input Volume
---@param options vox.options.linearize
---@return Volume linearize
function vox.linearize(input, options) end

--- All of a streamed volume, in device memory.
---
--- A volume that is there already stays as it is.
---
--- `volume:load()`
---@param input Volume
---@return Volume load
function vox.load(input) end

---@class vox.options.local_maxima
--- whether neighbours share a face, an edge or a corner: 1, 2 or 3 (or 6, 18 or 26)
---@field connectivity? 1|2|3|6|18|26
--- voxels where this is 0 are ignored, as are NaN voxels: a volume on the same grid
---@field mask? Volume

--- Marks the voxels and plateaus that have no higher neighbour.
---
--- They may touch the border. A flat image has none.
---
--- `volume:local_maxima{connectivity=3, mask=}`
---@param input Volume
---@param options? vox.options.local_maxima
---@return Volume local_maxima
function vox.local_maxima(input, options) end

---@class vox.options.local_minima
--- whether neighbours share a face, an edge or a corner: 1, 2 or 3 (or 6, 18 or 26)
---@field connectivity? 1|2|3|6|18|26
--- voxels where this is 0 are ignored, as are NaN voxels: a volume on the same grid
---@field mask? Volume

--- Marks the voxels and plateaus that have no lower neighbour.
---
--- They may touch the border. A flat image has none.
---
--- `volume:local_minima{connectivity=3, mask=}`
---@param input Volume
---@param options? vox.options.local_minima
---@return Volume local_minima
function vox.local_minima(input, options) end

--- The diameter of the largest ball inside a mask that holds each voxel.
---
--- Each set voxel has a ball, of the voxels that are nearer to it than its `distance`. The result
--- is twice the largest such distance among the balls that hold a voxel, in world units, and 0
--- outside the mask.
---
--- `volume:local_thickness()`
---@param input Volume
---@return Volume local_thickness
function vox.local_thickness(input) end

---@class vox.options.local_threshold
--- voxels to each side of the centre: one whole number or three from 0 to 16384
---@field radius integer|number[]|Vector
--- as for the filters; by default reflect, but mirror for sauvola: one of reflect, mirror, nearest
---@field border? "reflect"|"mirror"|"nearest"
--- whether Sauvola's objects are darker than their surroundings; by default true: true or false
---@field dark? boolean
--- Sauvola's; by default 0.2: a finite number from 0 to 1
---@field k? number
--- gives the levels in place of the mask: true or false
---@field levels? boolean
--- only voxels where this is not 0 count: a volume on the same grid
---@field mask? Volume
--- how the level is found: one of mean, sauvola
---@field method? "mean"|"sauvola"
--- is subtracted from the level: a finite number
---@field offset? number
--- Sauvola's black and white; by default the lowest and the highest value: two numbers, {low, high}
---@field range? number[]

--- A mask of the voxels above a level that follows their surroundings.
---
--- The level comes from the mean m and the standard deviation s of the box around each voxel. For
--- `mean` it is m - offset. For `sauvola` it is m - k (1 - s / R) (m - low) - offset, where R is
--- half of `range`, so even regions count as bright. With dark=false, high takes the place of low,
--- and they count as dark. NaN and voxels outside the mask are left out of the boxes, and are never
--- set. The time hardly depends on the radius.
---
--- `volume:local_threshold{radius=, border=, dark=, k=, levels=false, mask=, method="mean",
--- offset=0, range=}`
---@param input Volume
---@param options vox.options.local_threshold
---@return Volume local_threshold
function vox.local_threshold(input, options) end

---@class vox.options.map
--- what lies beyond the volume, as in SciPy: one of nearest, reflect, mirror, wrap, constant
---@field border? "nearest"|"reflect"|"mirror"|"wrap"|"constant"
--- of the results: one of u8, i8, u16, i16, u32, i32, u64, i64, f32, f64 or a list
---@field dtype? "u8"|"i8"|"u16"|"i16"|"u32"|"i32"|"u64"|"i64"|"f32"|"f64"|string|table
--- the result's grid, where no input is a volume: a volume or a grid
---@field like? Grid|Volume
--- the variables to return: a list
---@field outputs? table
--- keeps the result on disk; by default, if an input or `like` is streamed: true or false
---@field stream? boolean
--- for a constant border; 0 if left out: a number
---@field value? number

--- Evaluates an expression at every voxel, in one fused kernel.
---
--- The syntax is C's, with real division and no ^. x, y and z are the voxel's indices, and `a[1, 0,
--- -1]` is the neighbour at those offsets. Statements such as `t = a * 2;` may come first. With
--- `outputs` there are only such statements, and it returns the variables that it names.
---
--- It computes in f32, or in f64 if an input or a result is f64 or an integer of 32 bits or more,
--- and a result is rounded and saturated to `dtype`. Whole numbers stay exact in comparisons,
--- bitwise operators, remainders and integer results. Pass numbers among the inputs, so that one
--- kernel serves for many values.
---
--- It has pi, inf, nan, (int), abs, min, max, clamp, fmin, fmax, pow, sqrt, rsqrt, cbrt, hypot,
--- exp, exp2, expm1, log, log2, log10, log1p, sin, cos, tan and their inverses, atan2, sinh, cosh,
--- tanh, erf, erfc, floor, ceil, trunc, round, rint, fmod, fma, copysign, isnan, isinf and
--- isfinite. Devices agree exactly on arithmetic and sqrt, and to a few units in the last place
--- otherwise.
---
--- `vox.map(expression, inputs, {border="nearest", dtype="f32", like=, outputs=, stream=, value=})`
---@param expression string
---@param inputs? table
---@param options? vox.options.map
---@return Volume map
---@return Volume ...
function vox.map(expression, inputs, options) end

---@class vox.options.max
--- gives an image, of each line along this: x, y or z
---@field axis? "x"|"y"|"z"
--- only voxels where this is not 0 count: a volume on the same grid
---@field mask? Volume

--- The highest value, or that of each line along an axis.
---
--- NaN is left out. With no voxel left, the result is NaN. Along an axis it is a projection, in
--- memory and on the grid of the first `slice`. That has the volume's type, so for integers it is 0
--- where no voxel is left.
---
--- `volume:max{axis=, mask=}`
---@param input Volume|Array
---@param options? vox.options.max
---@return number|Volume max
function vox.max(input, options) end

---@class vox.options.mean
--- gives an image, of each line along this: x, y or z
---@field axis? "x"|"y"|"z"
--- only voxels where this is not 0 count: a volume on the same grid
---@field mask? Volume

--- The mean value, or that of each line along an axis.
---
--- NaN is left out. With no voxel left, the result is NaN. Along an axis it is an image, in memory
--- and on the grid of the first `slice`. That is f32, or f64 from f64 and integers of 32 bits or
--- more.
---
--- `volume:mean{axis=, mask=}`
---@param input Volume|Array
---@param options? vox.options.mean
---@return number|Volume mean
function vox.mean(input, options) end

---@class vox.options.measure
--- adds that column, at this connectivity; true is 3: true or false or 1, 2 or 3 (or 6, 18 or 26)
---@field euler_number? boolean|1|2|3|6|18|26
--- adds its mean, std, min, max and sum, leaving out NaN: a volume on the same grid or a table
---@field intensity? Volume|table

--- A table of the size, place and shape of each label that is present.
---
--- The columns are label, voxels, volume, unit, centroid_x/y/z, min_x/y/z and max_x/y/z (voxel
--- indices, inclusive), equivalent_diameter, surface_area, sphericity, axis_major, axis_middle,
--- axis_minor and touches_border. Lengths are in world units. The surface is Crofton's estimate
--- from 13 directions, and the axes are those of the ellipsoid with the same second moments.
---
--- A 2D image also gets area, perimeter and circularity. Its equivalent_diameter is a disc's, and
--- axis_major and axis_minor are an ellipse's.
---
--- With several intensities by name, such as {dapi=v, gfp=w}, the columns are dapi_mean and so on.
--- In the shell, write intensity.dapi=FILE.
---
--- `volume:measure{euler_number=false, intensity=}`
---@param input Volume
---@param options? vox.options.measure
---@return DataTable measure
function vox.measure(input, options) end

---@class vox.options.median
--- voxels to each side of the centre: one whole number or three from 0 to 16777216
---@field radius integer|number[]|Vector
--- what lies beyond the volume, as in SciPy: one of nearest, reflect, mirror, wrap, constant
---@field border? "nearest"|"reflect"|"mirror"|"wrap"|"constant"
--- for a constant border; 0 if left out: a number
---@field value? number

--- The median of a box around each voxel.
---
--- NaN counts as higher than every number. The box may have up to 2^24 voxels.
---
--- `volume:median{radius=, border="nearest", value=}`
---@param input Volume
---@param options vox.options.median
---@return Volume median
function vox.median(input, options) end

---@class vox.options.mesh
--- {i, j, k} of each: a list or an array
---@field faces table|Array
--- {x, y, z} of each, in world units: a list or an array
---@field vertices table|Array
--- {r, g, b} at each vertex, 0 to 255: a list or an array
---@field colors? table|Array
--- {x, y, z} at each vertex: a list or an array
---@field normals? table|Array
--- of the vertices: m, mm, um, nm or angstrom
---@field unit? "m"|"mm"|"um"|"nm"|"angstrom"|string
--- a number at each vertex: a list or an array
---@field values? table|Array

--- Makes a triangle mesh on the device.
---
--- Vertex numbers start at 0, and a face lists its corners counterclockwise as seen from outside. A
--- mesh has `vertex_count`, `face_count` and `unit`. Its `totable()` gives these options back, and
--- its fields of the same names are flat arrays for your own kernels. Each option may be such an
--- array, which is checked without leaving the device.
---
--- `vox.mesh{faces=, vertices=, colors=, normals=, unit=, values=}`
---@param options vox.options.mesh
---@return Mesh mesh
function vox.mesh(options) end

---@class vox.options.min
--- gives an image, of each line along this: x, y or z
---@field axis? "x"|"y"|"z"
--- only voxels where this is not 0 count: a volume on the same grid
---@field mask? Volume

--- The lowest value, or that of each line along an axis.
---
--- NaN is left out. With no voxel left, the result is NaN. Along an axis it is a projection, in
--- memory and on the grid of the first `slice`. That has the volume's type, so for integers it is 0
--- where no voxel is left.
---
--- `volume:min{axis=, mask=}`
---@param input Volume|Array
---@param options? vox.options.min
---@return number|Volume min
function vox.min(input, options) end

---@class vox.options.multi_otsu
--- how many: a whole number from 2 to 1048576
---@field bins? integer
--- how many phases: a whole number from 2 to 64
---@field classes? integer
--- only voxels where this is not 0 count: a volume on the same grid
---@field mask? Volume

--- The levels that best separate several phases, by Otsu's criterion.
---
--- Give them to classify. They are the exact optimum over the histogram, whose bins are those of
--- otsu. A level in a stretch of empty bins lies halfway between the means of its two classes. NaN
--- is left out. Voxels on the edges between phases can pass for a phase of their own, so leave
--- those out with a mask.
---
--- `volume:multi_otsu{bins=, classes=3, mask=}`
---@param input Volume
---@param options? vox.options.multi_otsu
---@return number[] levels
function vox.multi_otsu(input, options) end

---@class vox.options.nl_means
--- the strength, in grey values; about the noise level, or 0.6 of it with sigma: a finite number
--- from 1e-30 to 1e+30
---@field h number
--- what lies beyond the volume, as in SciPy: one of nearest, reflect, mirror, wrap, constant
---@field border? "nearest"|"reflect"|"mirror"|"wrap"|"constant"
--- its radius, in voxels: one whole number or three from 0 to 4
---@field patch? integer|number[]|Vector
--- how far to look for similar patches, in voxels: one whole number or three from 0 to 50
---@field search? integer|number[]|Vector
--- the noise level, if known: a finite number of at least 0
---@field sigma? number
--- for a constant border; 0 if left out: a number
---@field value? number

--- Non-local means: averages each voxel with those whose surroundings look like its own.
---
--- Each voxel within `search` has the weight exp(-max(d^2 - 2 sigma^2, 0) / h^2), where d^2 is the
--- mean squared difference between the two patches. The time grows with the voxels of the search,
--- and only slowly with the patch. NaN and infinity stay as they are, and do not spread. Devices
--- agree to about 1e-6 of the largest value.
---
--- `volume:nl_means{h=, border="mirror", patch=1, search=5, sigma=0, value=}`
---@param input Volume
---@param options vox.options.nl_means
---@return Volume nl_means
function vox.nl_means(input, options) end

---@class vox.options.noise_level
--- its sides in voxels, above the noise's grain and below the regions' width; by default 8, or 16
--- in 2D: one whole number or three from 1 to 256
---@field box? integer|number[]|Vector
--- only voxels where this is not 0 count: a volume on the same grid
---@field mask? Volume

--- Estimates the standard deviation of the noise, from the flattest parts of a volume.
---
--- It takes the standard deviation of each box about its best plane, and returns the median of the
--- lowest cluster of those. So edges and shading do not count, and noise that is correlated over a
--- few voxels, as in CT, does. Boxes that are mostly constant, hold a NaN or reach outside the mask
--- are left out. It warns if few boxes are flat, since structure then counts as noise.
---
--- `volume:noise_level{box=, mask=}`
---@param input Volume
---@param options? vox.options.noise_level
---@return number noise_level
function vox.noise_level(input, options) end

---@class vox.options.nonzero
--- three numbers for each voxel: true or false
---@field coordinates? boolean

--- The places of the voxels that are not 0, in memory order.
---
--- They are u64 indices from 0 with x fastest, as NumPy's flatnonzero gives them. With
--- `coordinates` they are u32, with x, y and z for each. NaN is left out.
---
--- `volume:nonzero{coordinates=false}`
---@param input Volume|Array
---@param options? vox.options.nonzero
---@return Array nonzero
function vox.nonzero(input, options) end

---@class vox.options.normalize
--- counts with the beam on and no object: a volume or a finite number
---@field flat Volume|number
--- counts with the beam off: a volume or a finite number
---@field dark? Volume|number
--- used where counts are at or below the dark field: a finite number from 1e-30 to 1
---@field min_transmission? number

--- Flat-field correction, to line integrals: -log((counts - dark) / (flat - dark)).
---
--- A stack of flats or darks is averaged. The result is always finite: a pixel whose flat is not
--- above its dark gives 0, and remove_rings then fills it in from its neighbours.
---
--- `volume:normalize{flat=, dark=0, min_transmission=1e-06}`
---@param input Volume
---@param options vox.options.normalize
---@return Volume normalize
function vox.normalize(input, options) end

---@class vox.options.opacity
--- from vox.transfer: a transfer
---@field transfer Transfer

--- The opacity that a transfer function gives each voxel.
---
--- Values are taken as f32. NaN is transparent.
---
--- `volume:opacity{transfer=}`
---@param input Volume
---@param options vox.options.opacity
---@return Volume opacity
function vox.opacity(input, options) end

---@class vox.options.opening
--- voxels to each side of the centre: one whole number or three from 0 to 16777216
---@field radius integer|number[]|Vector
--- what lies beyond the volume, as in SciPy: one of nearest, reflect, mirror, wrap, constant
---@field border? "nearest"|"reflect"|"mirror"|"wrap"|"constant"
--- a ball has the voxels within radius of its centre; three radii give an ellipsoid: one of box,
--- ball
---@field shape? "box"|"ball"
--- for a constant border; 0 if left out: a number
---@field value? number

--- Erosion and then dilation.
---
--- It removes the bright parts that the box or ball does not fit into.
---
--- `volume:opening{radius=, border="nearest", shape="box", value=}`
---@param input Volume
---@param options vox.options.opening
---@return Volume opening
function vox.opening(input, options) end

--- Declares an operation, which gives it a function, a method, checking and help.
---
--- The fields are name, summary, description, inputs, options, results, script_only, halo, stream,
--- memory, cannot, example and run. docs/workflows.md has the types, results and cannot, and
--- docs/streaming.md halo, stream and memory. `run` gets the inputs and then the checked options. A
--- file NAME.lua in a folder of VOXKILN_PATH is loaded when NAME is first used.
---
--- `vox.operation(fields)`
---@param fields table
---@return function operation
function vox.operation(fields) end

---@class vox.options.orientation
--- of the Gaussian whose derivatives are taken, in voxels: a finite number or three numbers, {x, y,
--- z} from 0 to 1000
---@field sigma? number|number[]|Vector
--- the sigma of the Gaussian over which they are averaged, in voxels: one number or three from 0 to
--- 1000
---@field window? number|number[]|Vector

--- The direction of the fibre at each voxel, from the structure tensor.
---
--- It is the unit vector in the world along which the values change least, on any grid, with its
--- largest component positive. Bright and dark fibres are alike. In 2D it lies in the plane.
--- Gradients within 2.5 sigmas of a face are not used, so directions do not lean there.
---
--- One `sigma` counts voxels along the axis of the finest spacing, and the Gaussian is as wide in
--- the world along the others. If need be it is widened to one voxel of the coarsest axis. Three
--- count voxels along each axis, and noise then pulls directions toward the most blurred one.
---
--- The coherence is twice the gap between the tensor's two lowest eigenvalues, over the sum of all
--- three. It is 1 in a bundle of straight fibres, and 0 in a plate and in noise, where the
--- direction means nothing. In 2D it is the difference of the two over their sum. Where the values
--- are constant, all four results are 0. A NaN spreads as far as the filters reach. Devices agree
--- to about 1e-6 divided by the coherence.
---
--- `volume:orientation{sigma=1, window=4}`
---@param input Volume
---@param options? vox.options.orientation
---@return Volume dx
---@return Volume dy
---@return Volume dz
---@return Volume coherence
function vox.orientation(input, options) end

---@class vox.options.orientation_tensor
--- only voxels where this is not 0 count: a volume on the same grid
---@field mask? Volume
--- of each voxel, such as the coherence: a volume on the same grid
---@field weight? Volume

---@class vox.results.orientation_tensor
---@field voxels integer
---@field xx number
---@field xy number
---@field xz number
---@field yy number
---@field yz number
---@field zz number

--- The mean orientation tensor of a field of directions, and its principal axes.
---
--- It is the mean of d times its transpose, over the unit vectors d that `orientation` gives:
--- Advani and Tucker's tensor of the second order. Its diagonal adds up to 1. It is 1, 0, 0 for
--- fibres along x, and a third each for fibres that point every way. Vectors that are zero or NaN
--- are left out, and it is an error if none remains. The sums are in f64, in a fixed order.
---
--- `dx:orientation_tensor(dy, dz, {mask=, weight=})`
---@param dx Volume
---@param dy Volume
---@param dz Volume
---@param options? vox.options.orientation_tensor
---@return vox.results.orientation_tensor tensor
---@return DataTable axes
function vox.orientation_tensor(dx, dy, dz, options) end

---@class vox.options.otsu
--- how many: a whole number from 2 to 1048576
---@field bins? integer
--- only voxels where this is not 0 count: a volume on the same grid
---@field mask? Volume

--- Otsu's threshold, which best separates dark from bright voxels.
---
--- The bright class is threshold{above=level}. As in scikit-image, integers have a bin for each
--- value (up to 65,536 bins), and floats give the centre of one of 256. NaN is left out, and a flat
--- volume gives its value.
---
--- `volume:otsu{bins=, mask=}`
---@param input Volume
---@param options? vox.options.otsu
---@return number otsu
function vox.otsu(input, options) end

---@class vox.options.pad
--- voxels on each side: one whole number or three from 0 to 1073741824
---@field width integer|number[]|Vector
--- on the far sides, if not `width`: one whole number or three from 0 to 1073741824
---@field after? integer|number[]|Vector
--- what lies beyond the volume, as in SciPy: one of nearest, reflect, mirror, wrap, constant
---@field border? "nearest"|"reflect"|"mirror"|"wrap"|"constant"
--- for a constant border; 0 if left out: a number
---@field value? number

--- Adds voxels all round. The old ones keep their places in the world.
---
--- NumPy's edge, symmetric and reflect are nearest, reflect and mirror here.
---
--- `volume:pad{width=, after=, border="constant", value=}`
---@param input Volume
---@param options vox.options.pad
---@return Volume pad
function vox.pad(input, options) end

---@class vox.options.paint
--- {[label]=value}, or a table from measure: a table or a data table
---@field values table|DataTable
--- of that table: a string
---@field column? string
--- of the result: one of u8, i8, u16, i16, u32, i32, u64, i64, f32, f64
---@field dtype? "u8"|"i8"|"u16"|"i16"|"u32"|"i32"|"u64"|"i64"|"f32"|"f64"|string

--- Gives each label's voxels a value, such as one of its measurements.
---
--- Labels without a value become 0. The background is label 0, and true is 1.
---
--- `volume:paint{values=, column=, dtype="f32"}`
---@param input Volume
---@param options vox.options.paint
---@return Volume paint
function vox.paint(input, options) end

---@class vox.options.parallel
--- its columns and rows: whole numbers, {x, y, z} above 0
---@field detector number[]|Vector
--- of each view, in degrees and any order: a list or a volume or an array
---@field angles? table|Volume|Array
--- view k is at k * arc / views degrees; by default 180: a finite number
---@field arc? number
--- accepts angles so small that they look like radians: true or false
---@field degrees? boolean
--- the world point that the scan is about; by default the centre of the volume: three numbers, {x,
--- y, z}
---@field isocenter? number[]|Vector
--- degrees by which the beam rises toward the detector, from square to the axis: a finite number
--- from -89 to 89
---@field laminography? number
--- moves the detector by so many columns, or by {columns, rows}: a finite number or a list
---@field offset? number|table
--- its width and height, or one number: a finite number or a list
---@field pixel? number|table
--- degrees from one view to the next: a finite number
---@field step? number
--- degrees that the detector turns in its plane, or {in its plane, about u, about v}: a finite
--- number or a list
---@field tilt? number|table
--- of every length: m, mm, um, nm or angstrom
---@field unit? "m"|"mm"|"um"|"nm"|"angstrom"|string
--- how many: a whole number from 1 to 1000000
---@field views? integer

--- Describes a parallel-beam scan about the z axis.
---
--- At angle a the rays run along (sin a, -cos a, 0), and the detector's columns step along (cos a,
--- sin a, 0), as in ASTRA.
---
--- `vox.parallel{detector=, angles=, arc=, degrees=false, isocenter=, laminography=0, offset=0,
--- pixel=1, step=, tilt=0, unit=, views=}`
---@param options vox.options.parallel
---@return Geometry parallel
function vox.parallel(options) end

---@class vox.options.parts
--- keeps only so many: a whole number above 0
---@field largest? integer
--- leaves out smaller ones: a whole number above 0
---@field min_faces? integer

--- Splits a mesh into its connected parts, the one with the most faces first.
---
--- Faces that share a vertex, or a vertex's position, are connected. So the wall of a closed cavity
--- is a part of its own, with a negative volume. Each part keeps its normals, values and colours.
---
--- `mesh:parts{largest=, min_faces=1}`
---@param input Mesh
---@param options? vox.options.parts
---@return Mesh[] parts
function vox.parts(input, options) end

---@class vox.options.percentile
--- one percentage or several: a number or a list from 0 to 100
---@field q number|table
--- only voxels where this is not 0 count: a volume on the same grid
---@field mask? Volume

--- The value that q percent of the voxels lie below; 50 is the median.
---
--- It is exact, and as in NumPy it interpolates between ranks. NaN is left out.
---
--- `volume:percentile{q=, mask=}`
---@param input Volume|Array
---@param options vox.options.percentile
---@return number|number[] percentile
function vox.percentile(input, options) end

---@class vox.options.percolating
--- along which the paths run: x, y or z
---@field axis? "x"|"y"|"z"
--- whether neighbours share a face, an edge or a corner: 1, 2 or 3 (or 6, 18 or 26)
---@field connectivity? 1|2|3|6|18|26

--- Keeps the clusters of a mask that join its two faces across an axis.
---
--- Their share of the volume is the connected porosity. Where no path joins the faces, the result
--- is empty. A 2D image has no faces across z.
---
--- `volume:percolating{axis="z", connectivity=1}`
---@param input Volume
---@param options? vox.options.percolating
---@return Volume percolating
function vox.percolating(input, options) end

---@class vox.options.permeability
--- the direction of the flow: x, y or z
---@field axis? "x"|"y"|"z"
--- along the flow the sample is followed by its mirror image, or by itself: one of mirror, periodic
---@field ends? "mirror"|"periodic"
--- the most, after which it warns: a whole number from 1 to 1000000
---@field iterations? integer
--- the faces along the flow are sealed, or joined to the opposite ones: one of wall, periodic
---@field sides? "wall"|"periodic"
--- the relative error to stop at: a finite number from 1e-07 to 0.1
---@field tolerance? number
--- millidarcy, darcy or square metres; by default the grid's unit, squared: one of mD, D, m2
---@field unit? "mD"|"D"|"m2"

--- The absolute permeability of a mask of pores, from Stokes flow through them.
---
--- It is the mean velocity over the whole volume, times the viscosity, over the pressure gradient.
--- No path gives 0. The velocities are those of a unit gradient and a unit viscosity, along the
--- grid's axes, so the mean of the one along the flow is the permeability. A 2D image stands for a
--- structure that goes on for ever along z. It needs about 210 bytes for each voxel of the paths.
---
--- `volume:permeability{axis="z", ends="mirror", iterations=2000, sides="wall", tolerance=0.001,
--- unit=}`
---@param input Volume
---@param options? vox.options.permeability
---@return number permeability
---@return Volume ux
---@return Volume uy
---@return Volume uz
function vox.permeability(input, options) end

---@class vox.options.permute
--- the old axes that become x, y and z: one of xyz, xzy, yxz, yzx, zxy, zyx
---@field axes? "xyz"|"xzy"|"yxz"|"yzx"|"zxy"|"zyx"

--- Reorders the axes.
---
--- Size, spacing and origin are reordered with them. `direction` stays, so the object is turned or
--- mirrored in the world.
---
--- `volume:permute{axes="zyx"}`
---@param input Volume
---@param options? vox.options.permute
---@return Volume permute
function vox.permute(input, options) end

---@class vox.options.phantom
--- a skull of 1 about a brain of 0.2, or of 2 about 1.02: one of modified, original
---@field contrast? "modified"|"original"
--- where x, y and z point: three vectors, one for each axis
---@field direction? (number[]|Vector)[]
--- supplies what other options do not: a volume or a grid
---@field like? Grid|Volume
--- the centre of voxel 0,0,0: three numbers, {x, y, z}
---@field origin? number[]|Vector
--- voxels along each axis: whole numbers, {x, y, z} above 0
---@field size? number[]|Vector
--- the size of a voxel: one number or three above 0
---@field spacing? number|number[]|Vector
--- keeps the result on disk; by default, if an input or `like` is streamed: true or false
---@field stream? boolean
--- samples along each side of a voxel: a whole number from 1 to 16
---@field supersample? integer
--- of spacing and origin: m, mm, um, nm or angstrom
---@field unit? "m"|"mm"|"um"|"nm"|"angstrom"|string

--- Makes the 3D Shepp-Logan head phantom.
---
--- It is stretched to fill the grid. With one slice, it is the 2D phantom.
---
--- `vox.phantom{contrast="modified", direction=, like=, origin=, size=, spacing=, stream=,
--- supersample=1, unit=}`
---@param options? vox.options.phantom
---@return Volume phantom
function vox.phantom(options) end

---@class vox.options.picture
--- one colour for all of the overlay, by name or as red, green and blue: one of blue, cyan, green,
--- magenta, red, yellow or three numbers, {x, y, z} from 0 to 1
---@field color? "blue"|"cyan"|"green"|"magenta"|"red"|"yellow"|number[]|Vector
--- adds one at the right, which makes the picture wider; a unit is written above it: true or false
--- or m, mm, um, nm or angstrom
---@field color_bar? boolean|"m"|"mm"|"um"|"nm"|"angstrom"|string
--- by name, or evenly spaced {r, g, b}: one of diverging, fire, grey, inverted, ocean or a list
---@field colormap? "diverging"|"fire"|"grey"|"inverted"|"ocean"|table
--- of the overlay: a number from 0 to 1
---@field opacity? number
--- a mask or labels: a volume on the same grid
---@field overlay? Volume
--- true for a round length, or its length in world units: true or false or a finite number above 0
---@field scale_bar? boolean|number
--- the values at the ends of the colour map, by default the slice's range: two numbers, {low, high}
---@field window? number[]
--- the slice at this x: a whole number
---@field x? integer
--- the slice at this y: a whole number
---@field y? integer
--- the slice at this z: a whole number
---@field z? integer
--- pixels on a voxel's shorter side: a finite number above 0
---@field zoom? number

--- Shows one slice, with a colour map, a mask or labels over it, and its scales.
---
--- The slice is the middle one in z, unless x, y or z says which. Of the other two axes, the first
--- runs to the right and the second down. Pixels are square whatever the spacing, and each shows
--- the nearest voxel. An overlay with one value besides 0 is red, and otherwise each label has a
--- colour of its own, the same in every picture. NaN is black.
---
--- `volume:picture{color=, color_bar=false, colormap="grey", opacity=0.6, overlay=,
--- scale_bar=false, window=, x=, y=, z=, zoom=1}`
---@param input Volume
---@param options? vox.options.picture
---@return Picture picture
function vox.picture(input, options) end

---@class vox.options.pore_network
--- as in split; by default 0.75 of a voxel's longest side: a finite number above 0
---@field h? number

--- Divides a pore space into pores, and finds the throats between them.
---
--- As in SNOW, the pores are the basins of a watershed of the distance, and a throat is where two
--- share a face. Row n of the pores is label n. Its columns xmin to zmax say which faces of the
--- volume it touches. A throat joins the pores `a` and `b`. Its size factors, divided by a
--- viscosity or multiplied by a diffusivity, are conductances from centre to centre.
---
--- `write_network` saves the two tables for OpenPNM or for ParaView.
---
--- `volume:pore_network{h=}`
---@param input Volume
---@param options? vox.options.pore_network
---@return DataTable pores
---@return DataTable throats
---@return Volume labels
function vox.pore_network(input, options) end

---@class vox.options.profile
--- along which the planes follow each other: x, y or z
---@field axis? "x"|"y"|"z"
--- only voxels where this is not 0 count: a volume on the same grid
---@field mask? Volume

--- The mean of each plane along an axis, such as porosity against depth.
---
--- The columns are the plane's `index`, its `position`, its `mean`, the `voxels` that counted, and
--- the `unit` if there is one. A position is measured from the world's origin, at right angles to
--- the planes, and rises with the index. NaN is left out. With no voxel left, the mean is NaN.
---
--- `volume:profile{axis="z", mask=}`
---@param input Volume
---@param options? vox.options.profile
---@return DataTable profile
function vox.profile(input, options) end

---@class vox.options.project
--- from vox.cone, vox.parallel or vox.geometry: a geometry
---@field geometry Geometry
--- be the exact transpose of backproject{matched=true}: true or false
---@field matched? boolean
--- keeps the result on disk; by default, if an input or `like` is streamed: true or false
---@field stream? boolean
--- rays along each side of a pixel: a whole number from 1 to 16
---@field supersample? integer

--- Simulates a scan: the integral of the volume along each ray, in world units.
---
--- This is Joseph's method: one bilinear sample in each slice, with zero outside the volume. Where
--- the views lie far apart, a GPU interpolates with 8-bit weights, unless `matched` is set or it
--- streams. Devices then agree to 6e-3 (relative L2) on white noise, and otherwise to 3e-5.
---
--- `volume:project{geometry=, matched=false, stream=, supersample=1}`
---@param input Volume
---@param options vox.options.project
---@return Volume project
function vox.project(input, options) end

---@class vox.options.random_walker
--- labels where they are known, and 0 elsewhere: a volume on the same grid
---@field markers Volume
--- how hard an edge is to cross: a finite number from 0 to 1000000000
---@field beta? number
--- the most for each label, after which it warns: a whole number from 1 to 1000000
---@field iterations? integer
--- no walker enters where this is 0: a volume on the same grid
---@field mask? Volume
--- the error in a probability to stop at: a finite number from 1e-06 to 0.1
---@field tolerance? number

--- Grady's random walker, which spreads markers up to edges, even noisy or broken ones.
---
--- A voxel takes the label that a walker from it most likely reaches first. A step across a
--- difference of d standard deviations has the weight exp(-beta d^2 / 10) + 1e-6, as in
--- scikit-image on an image of unit deviation. It solves once for each label but one, so mark
--- phases, and not thousands of objects. Voxels outside the mask, and NaN, get 0. It needs about 85
--- bytes for each voxel without a marker.
---
--- `volume:random_walker{markers=, beta=130, iterations=2000, mask=, tolerance=0.001}`
---@param input Volume
---@param options vox.options.random_walker
---@return Volume labels
---@return Volume probability
function vox.random_walker(input, options) end

--- Which process of an MPI job this is, and how many there are.
---
--- Every rank runs the whole script. Use it to keep your own side effects, such as io.open and
--- os.execute, to rank 0. Voxkiln's operations must be called on every rank.
---
--- `vox.rank()`
---@return integer rank
---@return integer count
function vox.rank() end

---@class vox.options.read
--- VTP, VTI: the name of the array to read: any value
---@field array? any
--- raw: their byte order: any value
---@field big_endian? any
--- which channel, by name or from 0, if there are several: a whole number or a string
---@field channel? integer|string
--- HDF5: its path in the file; Zarr: its path in the store: any value
---@field dataset? any
--- raw: the type of the voxels: any value
---@field dtype? any
--- a region's corner: whole numbers, {x, y, z} of at least 0
---@field from? number[]|Vector
--- Zarr: reads the image's labels of this name: any value
---@field labels? any
--- Zarr: which level of a pyramid; 0, the finest, by default: any value
---@field level? any
--- raw: bytes to skip: any value
---@field offset? any
--- which of a file's or a folder's volumes, from 0: a whole number of at least 0
---@field series? integer
--- raw: the file's voxels, {x, y, z}: any value
---@field shape? any
--- VTP, STL, PLY, OFF, OBJ, 3MF: is added to each vertex, before that is rounded to 32 bits: any
--- value
---@field shift? any
--- a region's size: whole numbers, {x, y, z} above 0
---@field size? number[]|Vector
--- replaces the file's: one number or three above 0
---@field spacing? number|number[]|Vector
--- takes every nth voxel: one whole number or three above 0
---@field step? integer|number[]|Vector
--- leaves it on disk, to work in slabs: true or false
---@field stream? boolean
--- which time point, from 0: a whole number of at least 0
---@field time? integer
--- converts to this, or names a missing one: m, mm, um, nm or angstrom
---@field unit? "m"|"mm"|"um"|"nm"|"angstrom"|string

--- Reads a file, or a volume from one file for each slice.
---
--- The extension tells the format: .3mf .am .amiramesh .binvox .csv .dcm .dicom .ima .h5 .hdf5 .hdf
--- .nxs .nx .txt .tlt .rawtlt .mha .mhd .mrc .mrcs .map .ccp4 .rec .st .ali .nii .nii.gz .hdr
--- .hdr.gz .img .img.gz .npy .nrrd .nhdr .obj .off .pcr .ply .png .raw .vol .bin .stl .tif .tiff
--- .btf .tf8 .tsv .vgi .vti .vtp .zarr .txm .txrm .xrm. Any of them may be packed by gzip or bzip2.
--- Slices are given by a folder, a pattern such as scan/*.tif, or a list of paths. A folder or a
--- pattern may hold logs and previews too, and a gap in its numbers is an error. A list is taken as
--- it is, but DICOM files are always put in the order of their positions. A region keeps its place
--- in the world.
---
--- `vox.read(path, {array=, big_endian=, channel=, dataset=, dtype=, from=, labels=, level=,
--- offset=, series=, shape=, shift=, size=, spacing=, step=, stream=, time=, unit=})`
---@param path string|table
---@param options? vox.options.read
---@return Volume|Mesh|DataTable|any[] read
function vox.read(path, options) end

---@class vox.options.read_scan
--- of each view, in degrees: a list or a volume
---@field angles? table|Volume
--- HDF5: the dataset of the angles: a string
---@field angles_path? string
--- view k is at k * arc / views degrees: a finite number
---@field arc? number
--- counts with the beam off, in place of the scan's: a volume or a finite number
---@field dark? Volume|number
--- HDF5: the dataset of the darks: a string
---@field dark_path? string
--- HDF5: the dataset of the images: a string
---@field data_path? string
--- counts with no object, in place of the scan's: a volume or a finite number
---@field flat? Volume|number
--- HDF5: the dataset of the flats: a string
---@field flat_path? string
--- the last view is at the end of the arc: true or false
---@field inclusive? boolean
--- HDF5: the list that marks flats with 1 and darks with 2: a string
---@field keys_path? string
--- which part, from 0, of a Bruker scan in several: a whole number of at least 0
---@field part? integer
--- the detector's pixel size, or its width and height: a finite number or a list
---@field pixel? number|table
--- which scan, from 0, if there are several: a whole number of at least 0
---@field series? integer
--- each image is the sinogram of one detector row: true or false
---@field sinograms? boolean
--- for a cone beam: a finite number
---@field source_to_axis? number
--- for a cone beam: a finite number
---@field source_to_detector? number
--- degrees from one view to the next: a finite number
---@field step? number
--- leaves the images on disk: true or false
---@field stream? boolean
--- of every length: m, mm, um, nm or angstrom
---@field unit? "m"|"mm"|"um"|"nm"|"angstrom"|string

---@class vox.results.read_scan
---@field angles any[]
---@field dark Volume|number
---@field flat Volume|number
---@field geometry Geometry
---@field hardening any[]
---@field parts integer
---@field position number
---@field projections Volume
---@field scanner string

--- Reads a CT scan: its projections, flats, darks and geometry.
---
--- It takes a Data Exchange or NeXus file, a Zeiss .txrm, a Nikon .xtekct, a Waygate .pca, a Bruker
--- .log, or the folder that holds one. With angles, arc or step it also takes plain images, in any
--- format of volumes; one image is a sinogram. The projections are counts, ready for
--- normalize{flat=s.flat, dark=s.dark}. A flat or a dark is a stack of images, or one number; they
--- are 1 and 0 if the scan has none. `hardening` is the scanner's correction of beam hardening, for
--- linearize: {c1, c2, ...} for c1 p + c2 p^2 + ... of the line integrals p, and {1} if it has
--- none. A tall object may have been scanned in several `parts`, and `position` is then the stage's
--- height for this one.
---
--- `vox.read_scan(path, {angles=, angles_path=, arc=, dark=, dark_path=, data_path=, flat=,
--- flat_path=, inclusive=, keys_path=, part=, pixel=, series=, sinograms=, source_to_axis=,
--- source_to_detector=, step=, stream=, unit=})`
---@param path string
---@param options? vox.options.read_scan
---@return vox.results.read_scan read_scan
function vox.read_scan(path, options) end

---@class vox.options.reconstruct
--- the ceiling for dilation, or the floor for erosion: a volume on the same grid
---@field limit Volume
--- whether neighbours share a face, an edge or a corner: 1, 2 or 3 (or 6, 18 or 26)
---@field connectivity? 1|2|3|6|18|26
--- voxels where this is 0 are ignored, as are NaN voxels: a volume on the same grid
---@field mask? Volume
--- which way it spreads: one of dilation, erosion
---@field method? "dilation"|"erosion"

--- Morphological reconstruction: spreads a seed as far as a limit allows.
---
--- By dilation, each voxel takes the highest seed that can reach it, capped by the lowest limit on
--- the way. By erosion it is the other way up. A seed beyond its limit is an error. Voxels outside
--- the mask keep the seed.
---
--- `volume:reconstruct{limit=, connectivity=3, mask=, method="dilation"}`
---@param input Volume
---@param options vox.options.reconstruct
---@return Volume reconstruct
function vox.reconstruct(input, options) end

---@class vox.options.reconstruct_scan
--- of each view, in degrees: a list or a volume
---@field angles? table|Volume
--- HDF5: the dataset of the angles: a string
---@field angles_path? string
--- view k is at k * arc / views degrees: a finite number
---@field arc? number
--- pixels a side, a power of 2: a whole number from 1 to 16
---@field bin? integer
--- false trusts the scan's own axis: true or false
---@field calibrate? boolean
--- of that filter, as in fbp: a finite number from 0 to 1
---@field cutoff? number
--- counts with the beam off, in place of the scan's: a volume or a finite number
---@field dark? Volume|number
--- HDF5: the dataset of the darks: a string
---@field dark_path? string
--- HDF5: the dataset of the images: a string
---@field data_path? string
--- retrieves the phase, for a material of this ratio: a finite number above 0
---@field delta_beta? number
--- for the phase, from the object to the detector: a finite number above 0
---@field distance? number
--- for the phase, in keV: a finite number above 0
---@field energy? number
--- as in fbp; by default, if the object is wider than the view: true or false
---@field extend? boolean
--- of fbp; by default shepp-logan: one of ramp, shepp-logan, cosine, hann
---@field filter? "ramp"|"shepp-logan"|"cosine"|"hann"
--- counts with no object; by default the scan's, or estimated: a volume or a finite number
---@field flat? Volume|number
--- HDF5: the dataset of the flats: a string
---@field flat_path? string
--- coefficients, or find; by default the header's: true or false or one of find or a list
---@field hardening? boolean|"find"|table
--- the last view is at the end of the arc: true or false
---@field inclusive? boolean
--- by default 50, or until fista has converged: a whole number above 0
---@field iterations? integer
--- HDF5: the list that marks flats with 1 and darks with 2: a string
---@field keys_path? string
--- the result's grid, about the axis at 0; by default the field of view: a volume or a grid
---@field like? Grid|Volume
--- false keeps what fbp gives outside the view: true or false
---@field mask? boolean
--- by default fbp, or sirt for a scan that fbp refuses: one of fbp, fourier, sirt, cgls, fista
---@field method? "fbp"|"fourier"|"sirt"|"cgls"|"fista"
--- false if the images are line integrals already: true or false
---@field normalize? boolean
--- of the detector, as in vox.cone; nothing is then sought: a finite number or a list
---@field offset? number|table
--- in which the parts of a scan go along the object: one of down, up
---@field order? "down"|"up"
--- removes zingers; a number is their least height: true or false or a finite number above 0
---@field outliers? boolean|number
--- only this part, from 0, of a scan in several: a whole number of at least 0
---@field part? integer
--- the detector's pixel size, or its width and height: a finite number or a list
---@field pixel? number|table
--- reconstructs only the middle slice, or this one: true or false or a whole number
---@field preview? boolean|integer
--- prints nothing but warnings: true or false
---@field quiet? boolean
--- the widest stripe to remove, in columns: a whole number above 0
---@field ring_radius? integer
--- removes ring artefacts, by that method of remove_rings: true or false or one of offsets, sorting
---@field rings? boolean|"offsets"|"sorting"
--- false finds the axis's column, but not the detector's roll: true or false
---@field roll? boolean
--- which scan, from 0, if there are several: a whole number of at least 0
---@field series? integer
--- each image is the sinogram of one detector row: true or false
---@field sinograms? boolean
--- for a cone beam: a finite number
---@field source_to_axis? number
--- for a cone beam: a finite number
---@field source_to_detector? number
--- degrees from one view to the next: a finite number
---@field step? number
--- by default, if the scan does not fit in memory: true or false
---@field stream? boolean
--- of fista's total variation: a finite number of at least 0
---@field strength? number
--- of the detector, as in vox.cone; the roll is then not sought: a finite number or a list
---@field tilt? number|table
--- of every length: m, mm, um, nm or angstrom
---@field unit? "m"|"mm"|"um"|"nm"|"angstrom"|string

--- Reconstructs a CT scan from a scanner's files, with the corrections that it needs.
---
--- It takes what read_scan takes. In order, it removes zingers, normalises, removes rings, finds
--- the axis and the detector's roll, retrieves the phase if asked, corrects beam hardening by the
--- header's coefficients, and reconstructs. It prints what each step found and did, and each has an
--- option that sets it or turns it off. A scan that does not fit in memory is streamed, and the
--- parts of a tall one are joined.
---
--- `found` has the axis's `column` and the corrected `geometry`. Its other fields are the options
--- that were chosen, such as `offset`, `tilt` and `method`. For a scan in parts it has `order`, and
--- in `parts` such a table for each.
---
--- `vox.reconstruct_scan(scan, {angles=, angles_path=, arc=, bin=1, calibrate=true, cutoff=, dark=,
--- dark_path=, data_path=, delta_beta=, distance=, energy=, extend=, filter=, flat=, flat_path=,
--- hardening=, inclusive=, iterations=, keys_path=, like=, mask=, method=, normalize=, offset=,
--- order=, outliers=, part=, pixel=, preview=, quiet=false, ring_radius=, rings=, roll=, series=,
--- sinograms=, source_to_axis=, source_to_detector=, step=, stream=, strength=, tilt=, unit=})`
---@param scan string
---@param options? vox.options.reconstruct_scan
---@return Volume volume
---@return table found
function vox.reconstruct_scan(scan, options) end

---@class vox.options.register
--- the fixed volume: a volume
---@field to Volume
--- the most at one scale: a whole number of at least 1
---@field iterations? integer
--- the voxels of the fixed volume to match: a volume
---@field mask? Volume
--- for the moved volume; by default cubic, but nearest for labels and masks: one of cubic, linear,
--- nearest
---@field method? "cubic"|"linear"|"nearest"
--- rigid turns and shifts; affine also stretches and shears: one of rigid, translation, affine
---@field model? "rigid"|"translation"|"affine"
--- beyond the moving volume; by default its minimum: a number
---@field outside? number
--- about how many voxels to compare; more help with noise: a number of at least 10000
---@field samples? number
--- false takes the match nearest to the start, as a lattice needs: true or false
---@field search? boolean
--- a first guess, as a matrix; by default as they lie in the world: one of centers or a list
---@field start? "centers"|table
--- the last step, in voxels: a finite number above 0
---@field tolerance? number

---@class vox.results.register
---@field angle number
---@field converged boolean
---@field correlation number
---@field gain number
---@field matrix any[]
---@field offset number
---@field overlap number
---@field shift Vector

--- Moves a volume onto another of the same object.
---
--- It finds the motion at which the two correlate best, so their brightness, contrast, types and
--- grids may differ. Phase correlation finds the shift, and Gauss-Newton refines the fit from
--- coarse to fine. It reaches tilts of about 20 degrees, and any turn about z. Images move within
--- their plane. NaN and infinity are left out, and voxels that differ far more than the rest count
--- less. A fit that is in doubt warns, and is not `converged`.
---
--- `resample{like=fixed, fit=fit}` moves another volume in the same way. Devices agree to about the
--- tolerance.
---
--- `moving:register{to=, iterations=50, mask=, method=, model="rigid", outside=, samples=2000000.0,
--- search=true, start=, tolerance=0.005}`
---@param moving Volume
---@param options vox.options.register
---@return Volume moved
---@return vox.results.register fit
function vox.register(moving, options) end

---@class vox.options.relabel
--- keeps their order, or puts the largest first: one of label, size
---@field by? "label"|"size"

--- Numbers the labels that are present from 1, without gaps.
---
--- The background stays 0. Objects of equal size keep the order of their labels.
---
--- `volume:relabel{by="label"}`
---@param input Volume
---@param options? vox.options.relabel
---@return Volume labels
---@return integer count
function vox.relabel(input, options) end

--- Gives back the device memory that no value uses, for other programs and libraries.
---
--- Otherwise a GPU's memory is kept once it has been used, which makes reuse fast.
---
--- `vox.release_memory()`
function vox.release_memory() end

---@class vox.options.remove_outliers
--- the least difference from the median: a finite number above 0
---@field threshold number
--- columns, rows and views to each side: one whole number or three from 0 to 10
---@field radius? integer|number[]|Vector
--- also return what was mended: true or false
---@field report? boolean
--- of the median; zingers are above it in counts, and below it in line integrals: one of both,
--- above, below
---@field side? "both"|"above"|"below"

---@class vox.results.remove_outliers
---@field replaced integer

--- Removes zingers and hot pixels: values that are far from the median around them.
---
--- It takes counts, flats or line integrals. A value that differs from the median of its box by
--- `threshold` or more becomes that median, as does NaN. Every other value stays exactly as it is.
--- The box spans columns, rows and views, is reflected at the ends, and leaves out NaN.
---
--- `volume:remove_outliers{threshold=, radius=1, report=false, side="both"}`
---@param input Volume
---@param options vox.options.remove_outliers
---@return Volume remove_outliers
---@return vox.results.remove_outliers? found
function vox.remove_outliers(input, options) end

---@class vox.options.remove_rings
--- for sorting, the same for stripes that stand out; by default 30: a whole number from 1 to 50
---@field large_radius? integer
--- see above: one of offsets, sorting
---@field method? "offsets"|"sorting"
--- the widest stripe to remove, in columns; by default 5, or 10 for sorting: a whole number from 1
--- to 50
---@field radius? integer
--- also return what was mended: true or false
---@field report? boolean
--- for sorting, how far those must stand out from the noise; by default 3: a finite number above 0
---@field snr? number

---@class vox.results.remove_rings
---@field interpolated integer
---@field replaced integer

--- Removes the sinogram stripes that cause ring artefacts, and mends bad pixels.
---
--- It takes line integrals. The method `offsets` subtracts each detector pixel's median offset from
--- its neighbours in the row. It interpolates over pixels that are stuck, that flicker or that fail
--- in part of the scan, and over values that are not finite. It leaves the walls of round parts
--- about the axis alone, but a pin on the axis that is thinner than `radius` looks like a stripe.
---
--- The method `sorting` is that of Vo, Atwood and Drakopoulos, for dead, large and small stripes.
--- It also removes wide stripes and those that vary with the signal, but it weakens round parts
--- about the axis.
---
--- With `report=true`, a second result counts detector pixels: `interpolated` those that were given
--- up, and `replaced` those in the large stripes that `sorting` found.
---
--- `volume:remove_rings{large_radius=, method="offsets", radius=, report=false, snr=}`
---@param input Volume
---@param options? vox.options.remove_rings
---@return Volume remove_rings
---@return vox.results.remove_rings? found
function vox.remove_rings(input, options) end

---@class vox.options.remove_small
--- the smallest that stays: a whole number of at least 0
---@field min_voxels integer
--- what the input is; by default u8 and floats are masks, and other integers labels: one of mask,
--- labels
---@field as? "mask"|"labels"
--- whether neighbours share a face, an edge or a corner: 1, 2 or 3 (or 6, 18 or 26)
---@field connectivity? 1|2|3|6|18|26

--- Clears the objects that have fewer than min_voxels.
---
--- A mask's objects are its connected components. Labels keep their numbers.
---
--- `volume:remove_small{min_voxels=, as=, connectivity=3}`
---@param input Volume
---@param options vox.options.remove_small
---@return Volume remove_small
function vox.remove_small(input, options) end

---@class vox.options.render
--- pixels at edges get this many rays squared: a whole number from 1 to 8
---@field antialias? integer
--- counter-clockwise as seen from above, in degrees: a finite number
---@field azimuth? number
--- red, green and blue, except for max and xray: three numbers, {x, y, z} from 0 to 1
---@field background? number[]|Vector
--- {normal=, point=} cuts away where the normal points, by default from the middle: a table
---@field clip? table
--- adds one at the right, which makes the picture wider; a unit is written above it: true or false
--- or m, mm, um, nm or angstrom
---@field color_bar? boolean|"m"|"mm"|"um"|"nm"|"angstrom"|string
--- for a mesh's values; by default diverging if they cross zero, and else ocean: one of diverging,
--- fire, grey, inverted, ocean or a list
---@field colormap? "diverging"|"fire"|"grey"|"inverted"|"ocean"|table
--- above the horizon, in degrees: a finite number
---@field elevation? number
--- steady keeps the scale as the view turns, for films: one of tight, steady
---@field frame? "tight"|"steady"
--- for surface, by default Otsu's; for xray, by default the minimum: a finite number
---@field level? number
--- the point of the world in the picture's middle; it makes the frame steady: three numbers, {x, y,
--- z}
---@field look_at? number[]|Vector
--- by default volume, or surface for a level, a mask or labels: one of volume, surface, max, xray
---@field mode? "volume"|"surface"|"max"|"xray"
--- from ambient_occlusion, or true to compute it as finely as the picture needs: a volume on the
--- same grid or true or false
---@field occlusion? Volume|boolean
--- of the camera: one of perspective, orthographic
---@field projection? "perspective"|"orthographic"
--- of the ball that fills a steady frame at zoom 1; by default it holds what is shown: a finite
--- number above 0
---@field radius? number
--- the picture's width and height: whole numbers, {x, y, z} from 1 to 16384
---@field size? number[]|Vector
--- for volume; for surface it gives the colour: a transfer
---@field transfer? Transfer
--- the world's direction that is up: three numbers, {x, y, z}
---@field up? number[]|Vector
--- the values of black and white, for max and xray; of the colormap's ends, for a mesh: two
--- numbers, {low, high}
---@field window? number[]
--- magnification: a finite number from 0.001 to 1000
---@field zoom? number

--- A picture of a volume or a mesh in 3D.
---
--- With no options it finds the object by Otsu's level, frames it and lights it. Masks (u8 of 0 and 1)
--- and labels (u32) are drawn as smooth surfaces, each label in a colour of its own.
---
--- `volume` composites a transfer function, shaded by the gradient. `surface` shows where values
--- rise above a level. `max` is the highest value along each ray, and `xray` its integral above a
--- level. At azimuth 0 the eye is at -y, in front of a patient, with +x to the right. Devices agree
--- to a level or two, but for single pixels at edges.
---
--- A mesh is shown in its own colours, or else by its values, with NaN in grey.
---
--- `volume:render{antialias=2, azimuth=30, background={1, 1, 1}, clip=, color_bar=false, colormap=,
--- elevation=20, frame="tight", level=, look_at=, mode=, occlusion=, projection="perspective",
--- radius=, size={800, 800}, transfer=, up={0, 0, 1}, window=, zoom=1}`
---@param input Volume|Mesh
---@param options? vox.options.render
---@return Picture render
function vox.render(input, options) end

---@class vox.options.replace_invalid
--- a value that is invalid too: a number
---@field value? number

--- Replaces NaN, infinities and a marker value by the median of their valid neighbours.
---
--- The neighbours are the 26 about a voxel, and of two middle ones the lower is taken. A voxel with
--- no valid neighbour stays as it is, so each call fills a wide hole one voxel deeper.
---
--- `volume:replace_invalid{value=}`
---@param input Volume
---@param options? vox.options.replace_invalid
---@return Volume replace_invalid
function vox.replace_invalid(input, options) end

---@class vox.options.report
--- of the page: a string
---@field title string
--- a list of items: a table
---@field content? table
--- to record, such as those of vox.arguments: a table
---@field options? table
--- false leaves out the script and its command line, and a path names another: true or false or a
--- path
---@field script? boolean|string

--- Makes a page of text, pictures, histograms and sortable tables, to write as HTML.
---
--- An item is text, a picture, a mesh, a data table, or one of {heading=}, {text=}, {code=},
--- {facts={{name, value}, ...}}, {picture=, caption=}, {table=, columns=, caption=}, {mesh=,
--- window=, colormap=, unit=, views=, size=, caption=} and {histogram=, column=, mask=, bins=,
--- range=, log=, label=, caption=}. `r:add(item, ...)` appends more.
---
--- The page needs no other file, and ends with the script, options and versions that made it. Text
--- is never taken as markup. docs/reports.md has the rest.
---
--- `vox.report{title=, content=a table, options=a table, script=true}`
---@param options vox.options.report
---@return Report report
function vox.report(options) end

---@class vox.options.resample
--- from register, for its matrix: a table or a data table
---@field fit? table|DataTable
--- the new grid, anywhere in the world: a volume or a grid
---@field like? Grid|Volume
--- rows of an affine map of its world: a list
---@field matrix? table
--- by default linear, but nearest for labels (u32) and masks (u8 of 0 and 1): one of linear,
--- nearest, cubic
---@field method? "linear"|"nearest"|"cubic"
--- beyond the volume; by default its minimum: a number
---@field outside? number
--- the new voxel counts: whole numbers, {x, y, z} above 0
---@field size? number[]|Vector
--- the new voxel size: one number or three above 0
---@field spacing? number|number[]|Vector
--- keeps the result on disk; by default, if an input or `like` is streamed: true or false
---@field stream? boolean
--- true puts the axes at right angles, and world along the world's x, y and z: true or false or one
--- of world
---@field upright? boolean|"world"

--- Samples a volume on another grid.
---
--- Give like, spacing or size. The last two keep the volume's centre and extent. `upright` removes
--- shear, such as a gantry's tilt, alone or with spacing or size: the slices keep their planes, and
--- the grid grows to hold them.
---
--- `matrix` first moves the volume in the world, and alone it keeps the grid. `fit` is the second
--- result of `register`, or the .csv file that the shell wrote it to.
---
--- Nothing is smoothed first, so blur before shrinking a lot. `linear` and `cubic` give f32, or f64
--- from f64 and from 32- and 64-bit integers, and `nearest` keeps the type. Devices agree exactly.
---
--- `cubic` is the B-spline through the voxels, as SciPy's order 3 with the mode mirror. It blurs
--- least, but overshoots at sharp edges. Within 14 voxels of NaN or infinity (26 in f64) it is
--- linear, so that those do not spread. It needs room for two copies of the volume in floats.
---
--- `volume:resample{fit=, like=, matrix=, method=, outside=, size=, spacing=, stream=,
--- upright=false}`
---@param input Volume
---@param options? vox.options.resample
---@return Volume resample
function vox.resample(input, options) end

---@class vox.options.retrieve_phase
--- the material's delta over its beta: a finite number above 0
---@field delta_beta number
--- of the beam, in keV: a finite number above 0
---@field energy number
--- from vox.cone, vox.parallel or vox.geometry: a geometry
---@field geometry Geometry
--- from the object to the detector, in the geometry's unit; a cone beam has its own: a finite
--- number above 0
---@field distance? number
--- see above: one of original, generalized
---@field method? "original"|"generalized"

--- Paganin's phase retrieval, which turns the fringes of propagation into contrast.
---
--- It takes and returns line integrals, of an object of one material. The spectrum of each view's
--- transmission is divided by 1 + alpha k^2, where alpha is wavelength * distance * delta_beta / (4
--- pi). A cone beam's pixel and distance are divided by its magnification. Views are extended with
--- their edge values. The method `generalized` is the form of 2020, which keeps more of the finest
--- detail. Devices agree to 1e-5 in transmission.
---
--- `volume:retrieve_phase{delta_beta=, energy=, geometry=, distance=, method="original"}`
---@param input Volume
---@param options vox.options.retrieve_phase
---@return Volume retrieve_phase
function vox.retrieve_phase(input, options) end

---@class vox.options.sample
--- anywhere in the world: a volume
---@field volume Volume
--- by default linear; give nearest for labels: one of linear, nearest
---@field method? "linear"|"nearest"
--- beyond the volume; by default NaN: a number
---@field outside? number

--- The mesh, with a volume's value at each vertex.
---
--- They become its `values`, as f32. `color` shows them, and a PLY file keeps them.
---
--- `mesh:sample{volume=, method=, outside=}`
---@param input Mesh
---@param options vox.options.sample
---@return Mesh sample
function vox.sample(input, options) end

---@class vox.options.select
--- adds its columns for `where`, as in measure: a volume on the same grid or a table
---@field intensity? Volume|table
--- those to keep: a list or a data table
---@field labels? table|DataTable
--- tests each row of measure: a function
---@field where? function

--- Keeps some labels, with their numbers, and clears the rest.
---
--- `volume:select{intensity=, labels=, where=}`
---@param input Volume
---@param options? vox.options.select
---@return Volume select
function vox.select(input, options) end

--- Changes one voxel in place.
---
--- For an array, write `a:set(index, value)`. A value that does not fit is an error.
---
--- `volume:set(x, y, z, value)`
---@param input Volume|Array
---@param x integer
---@param y number
---@param z? number
---@param value? number
---@return Volume|Array set
function vox.set(input, x, y, z, value) end

---@class vox.options.show
--- of the eye, in degrees; by default 30: a finite number
---@field azimuth? number
--- of a slice: one of diverging, fire, grey, inverted, ocean or a list
---@field colormap? "diverging"|"fire"|"grey"|"inverted"|"ocean"|table
--- the width in characters; by default what fits the window: a whole number from 1 to 1000
---@field columns? integer
--- of the eye, in degrees; by default 20: a finite number
---@field elevation? number
--- of a surface: a finite number
---@field level? number
--- a slice, or one of the modes of render: one of slice, volume, surface, max, xray
---@field mode? "slice"|"volume"|"surface"|"max"|"xray"
--- a mask or labels over the slice: a volume on the same grid
---@field overlay? Volume
--- the direction that is up; by default z: three numbers, {x, y, z}
---@field up? number[]|Vector
--- the values of black and white: two numbers, {low, high}
---@field window? number[]
--- the slice at this x: a whole number
---@field x? integer
--- the slice at this y: a whole number
---@field y? integer
--- the slice at this z: a whole number
---@field z? integer

--- Draws a volume, a mesh, a picture or a table in the terminal.
---
--- A volume shows its middle slice, with labels in colour, or with `mode` a view in 3D. A mesh
--- keeps its colours. A table shows the spread of each column. For more control, show what
--- `picture` or `render` gives.
---
--- Pixels go by kitty's protocol, iTerm2's or sixel, where the terminal has one, and else as
--- coloured half-blocks. A pipe gets plain text. VOXKILN_GRAPHICS chooses: kitty, iterm, sixel,
--- blocks or text.
---
--- `volume:show{azimuth=, colormap=, columns=, elevation=, level=, mode=, overlay=, up=, window=,
--- x=, y=, z=}`
---@param input Volume|Mesh|Picture|DataTable
---@param options? vox.options.show
function vox.show(input, options) end

---@class vox.options.silhouette
--- of the grid, to look along: x, y or z
---@field axis? "x"|"y"|"z"
--- the grid to use: a volume or a grid
---@field like? Grid|Volume
--- voxels to add all round: a whole number from 0 to 1073741824
---@field margin? integer
--- voxels along the mesh's longest side: a whole number from 1 to 1073741824
---@field resolution? integer
--- the size of a voxel: one number or three above 0
---@field spacing? number|number[]|Vector

--- The shadow of a mesh: the pixels whose centres any face covers.
---
--- The image's x and y are the grid's other two axes, in order.
---
--- `mesh:silhouette{axis="z", like=, margin=0, resolution=, spacing=}`
---@param input Mesh
---@param options? vox.options.silhouette
---@return Volume silhouette
function vox.silhouette(input, options) end

---@class vox.options.sirt
--- from vox.cone, vox.parallel or vox.geometry: a geometry
---@field geometry Geometry
--- the maximum number: a whole number of at least 1
---@field iterations integer
--- gets the iteration, the estimate and its residual; returns true to stop: a function
---@field callback? function
--- the first estimate, by default 0; it also gives the grid: a volume
---@field initial? Volume
--- the result's grid; by default the field of view, at the detector's resolution: a volume or a
--- grid
---@field like? Grid|Volume
--- use the exact transpose of project: true or false
---@field matched? boolean
--- the upper bound: a number
---@field max? number
--- the lower bound on voxel values: a number
---@field min? number
--- scales each update: a finite number from 0 to 2
---@field relaxation? number
--- keeps the result on disk; by default, if an input or `like` is streamed: true or false
---@field stream? boolean
--- rays along each side of a pixel: a whole number from 1 to 16
---@field supersample? integer
--- stop once the relative residual is this small: a number from 0 to 1
---@field tolerance? number

--- Reconstructs any scan by the simultaneous iterative reconstruction technique.
---
--- Each iteration is x = clamp(x + C A'(R (p - A x))), where A is project, A' is backproject, and R
--- and C are the inverses of A's row and column sums. It converges slowly and smoothly, so it suits
--- noisy, sparse and limited-angle scans, most of all with min=0.
---
--- `volume:sirt{geometry=, iterations=, callback=, initial=, like=, matched=false, max=math.huge,
--- min=-inf, relaxation=1, stream=, supersample=1, tolerance=0}`
---@param input Volume
---@param options vox.options.sirt
---@return Volume volume
---@return number[] value
function vox.sirt(input, options) end

---@class vox.options.skeleton
--- the shortest spur that stays, in world units: a number of at least 0
---@field prune? number

--- Thins a mask to its centre lines, and keeps its topology.
---
--- The result has the same components, loops and cavities as the mask, at connectivity 3. So a
--- cavity keeps a closed shell: use fill_holes first if you want only curves. Voxels go in the
--- order of their `distance`, so what a face of the volume cuts keeps a line up to that face. All
--- devices give the same voxels.
---
--- `prune` removes spurs, which run from a junction to a free end, until none is shorter than that.
--- A fork keeps its two longest branches, which become one.
---
--- `volume:skeleton{prune=0}`
---@param input Volume
---@param options? vox.options.skeleton
---@return Volume skeleton
function vox.skeleton(input, options) end

---@class vox.options.slice
--- the plane's index: a whole number of at least 0
---@field x? integer
--- the plane's index: a whole number of at least 0
---@field y? integer
--- the plane's index: a whole number of at least 0
---@field z? integer

--- One plane, as a 2D image.
---
--- Give one of x, y and z. The two other axes, in their order, become the image's x and y. Its grid
--- keeps it where it was in the world.
---
--- `volume:slice{x=, y=, z=}`
---@param input Volume
---@param options? vox.options.slice
---@return Volume slice
function vox.slice(input, options) end

---@class vox.options.smooth
--- how many: a whole number from 0 to 1000000
---@field iterations? integer

--- Smooths a mesh, and keeps the volume of each closed part.
---
--- Each iteration is one of Taubin's, and then a push along the normals. The rims of holes stay
--- where they are, vertices at one position move together, and faces and numbering do not change.
---
--- `mesh:smooth{iterations=10}`
---@param input Mesh
---@param options? vox.options.smooth
---@return Mesh smooth
function vox.smooth(input, options) end

---@class vox.options.sort
--- the column, which a table needs: a string
---@field by? string
--- the largest first: true or false
---@field descending? boolean

--- A table's rows in the order of one column, or an array's elements in order.
---
--- Equal rows keep their order. Missing cells and NaN come last.
---
--- `data table:sort{by=, descending=false}`
---@param input DataTable|Array
---@param options? vox.options.sort
---@return DataTable|Array sort
function vox.sort(input, options) end

---@class vox.options.split
--- in world units; start with one voxel's side: a finite number above 0
---@field h number
--- whether neighbours share a face, an edge or a corner: 1, 2 or 3 (or 6, 18 or 26)
---@field connectivity? 1|2|3|6|18|26

--- Labels the objects of a mask, and separates those that touch.
---
--- It is a watershed of the distance, downwards from its extended maxima. Two bodies are separated
--- where the radius of each exceeds that of the neck between them by more than h. Every set voxel
--- gets a label.
---
--- `volume:split{h=, connectivity=3}`
---@param input Volume
---@param options vox.options.split
---@return Volume labels
---@return integer count
function vox.split(input, options) end

---@class vox.options.stack
--- along which they follow each other: x, y or z
---@field axis? "x"|"y"|"z"
--- from each to the next: a finite number above 0
---@field spacing? number
--- keeps the result on disk; by default, if an input or `like` is streamed: true or false
---@field stream? boolean

--- Makes a volume of images, which become its slices along an axis.
---
--- It undoes `slice`: images that are evenly spaced in the world keep their places. Otherwise the
--- first one gives the origin and the spacing. Along z, the items may be volumes. The result has
--- the narrowest type that holds them all, and is streamed if any of them is.
---
--- `vox.stack(images, {axis="z", spacing=, stream=})`
---@param images table
---@param options? vox.options.stack
---@return Volume stack
function vox.stack(images, options) end

---@class vox.options.stats
--- afterwards, measure peak_bytes afresh: true or false
---@field reset_peak? boolean

---@class vox.results.stats
---@field bytes_in_use integer
---@field cache_hits integer
---@field compiles integer
---@field launches integer
---@field peak_bytes integer

--- Counters for this run.
---
--- A cache hit is a variant loaded from disk; one already loaded is not counted.
---
--- `vox.stats{reset_peak=false}`
---@param options? vox.options.stats
---@return vox.results.stats stats
function vox.stats(options) end

---@class vox.options.std
--- only voxels where this is not 0 count: a volume on the same grid
---@field mask? Volume

--- The standard deviation, over n as in NumPy.
---
--- NaN is left out. With no voxel left, the result is NaN.
---
--- `volume:std{mask=}`
---@param input Volume|Array
---@param options? vox.options.std
---@return number std
function vox.std(input, options) end

--- The same volume in the scratch folder, where its operations run in slabs.
---
--- A volume that is streamed already stays as it is.
---
--- `volume:stream()`
---@param input Volume
---@return Volume stream
function vox.stream(input) end

---@class vox.options.sum
--- gives an image, of each line along this: x, y or z
---@field axis? "x"|"y"|"z"
--- only voxels where this is not 0 count: a volume on the same grid
---@field mask? Volume

--- The sum of the voxels, or of each line along an axis.
---
--- NaN is left out. Integer sums are exact up to 2^63; floats are summed in f64. Along an axis it
--- is an image, in memory and on the grid of the first `slice`. That keeps the type of floats and
--- of u64, and is otherwise i64.
---
--- `volume:sum{axis=, mask=}`
---@param input Volume|Array
---@param options? vox.options.sum
---@return number|Volume sum
function vox.sum(input, options) end

---@class vox.options.suppress_maxima
--- how much each peak loses: a finite number above 0
---@field h number
--- whether neighbours share a face, an edge or a corner: 1, 2 or 3 (or 6, 18 or 26)
---@field connectivity? 1|2|3|6|18|26
--- voxels where this is 0 are ignored, as are NaN voxels: a volume on the same grid
---@field mask? Volume

--- Cuts h off the top of every peak: the grey h-maxima transform.
---
--- It is f - h, reconstructed by dilation under f, and saturated to f's type. For an integer type h
--- is rounded. Voxels outside the mask keep their values.
---
--- `volume:suppress_maxima{h=, connectivity=3, mask=}`
---@param input Volume
---@param options vox.options.suppress_maxima
---@return Volume suppress_maxima
function vox.suppress_maxima(input, options) end

---@class vox.options.suppress_minima
--- how much each pit is filled: a finite number above 0
---@field h number
--- whether neighbours share a face, an edge or a corner: 1, 2 or 3 (or 6, 18 or 26)
---@field connectivity? 1|2|3|6|18|26
--- voxels where this is 0 are ignored, as are NaN voxels: a volume on the same grid
---@field mask? Volume

--- Fills the bottom of every pit by h: the grey h-minima transform.
---
--- It is f + h, reconstructed by erosion above f, and saturated to f's type. For an integer type h
--- is rounded. Voxels outside the mask keep their values.
---
--- `volume:suppress_minima{h=, connectivity=3, mask=}`
---@param input Volume
---@param options vox.options.suppress_minima
---@return Volume suppress_minima
function vox.suppress_minima(input, options) end

---@class vox.options.surfaces
--- add normals: true or false
---@field normals? boolean

--- A closed mesh for each label.
---
--- Each runs midway between the label's voxels and their neighbours, so labels that touch meet
--- there. `smooth` takes out the steps.
---
--- `volume:surfaces{normals=false}`
---@param input Volume
---@param options? vox.options.surfaces
---@return table<any, Mesh> surfaces
function vox.surfaces(input, options) end

--- Waits until the device has done all that was asked of it.
---
--- Reading a value waits anyway, so only timing needs this.
---
--- `vox.sync()`
function vox.sync() end

---@class vox.options.table
--- the names that come first; the rest follow alphabetically: a list
---@field columns? table

--- A table of results, from a list of rows.
---
--- A cell is a number, text, a boolean, or missing. `#t` counts the rows, `t[i]` is a copy of one
--- (from 1, and ipairs works), and `t.columns` lists the names. `t:with{name=}` adds or replaces
--- columns, each given as one value, a list, or a function of the row.
---
--- `vox.table(rows, {columns=a table})`
---@param rows table
---@param options? vox.options.table
---@return DataTable table
function vox.table(rows, options) end

---@class vox.options.texture
--- what lies outside; the border is 0: one of clamp, border, wrap, mirror
---@field address? "clamp"|"border"|"wrap"|"mirror"
--- linear where floats are fetched, else nearest, unless said: one of linear, nearest
---@field filter? "linear"|"nearest"
--- for tex3D, tex2D or tex2DLayered: one of 3d, 2d, layered
---@field layout? "3d"|"2d"|"layered"
--- coordinates run from 0 to 1: true or false
---@field normalized? boolean
--- 8- and 16-bit integers are fetched as floats from 0 or -1 to 1: true or false
---@field scaled? boolean
--- kernels may write to it: true or false
---@field surface? boolean

--- A copy of a volume for a kernel to sample, as a cudaTextureObject_t.
---
--- Texel centres lie at +0.5. The GPU, and `emulate`, interpolate with 8-bit weights. Fetch with
--- the volume's own type, which may not be a 64-bit one. With `surface`, a kernel may also take it
--- as a cudaSurfaceObject_t and write to it. `t:volume()` copies its voxels back.
---
--- `volume:texture{address="clamp", filter=, layout="3d", normalized=false, scaled=false,
--- surface=false}`
---@param input Volume
---@param options? vox.options.texture
---@return Texture texture
function vox.texture(input, options) end

---@class vox.options.threshold
--- set where v > above: a number
---@field above? number
--- set where v <= at_most: a number
---@field at_most? number

--- A mask of the voxels above one level, at most another, or both.
---
--- The two are complements at one level, but NaN is in neither.
---
--- `volume:threshold{above=, at_most=}`
---@param input Volume
---@param options? vox.options.threshold
---@return Volume threshold
function vox.threshold(input, options) end

---@class vox.options.top_hat
--- voxels to each side of the centre: one whole number or three from 0 to 16777216
---@field radius integer|number[]|Vector
--- what lies beyond the volume, as in SciPy: one of nearest, reflect, mirror, wrap, constant
---@field border? "nearest"|"reflect"|"mirror"|"wrap"|"constant"
--- the closing minus the volume instead: true or false
---@field dark? boolean
--- a ball has the voxels within radius of its centre; three radii give an ellipsoid: one of box,
--- ball
---@field shape? "box"|"ball"
--- for a constant border; 0 if left out: a number
---@field value? number

--- A volume minus its opening: the bright details, without an uneven background.
---
--- Differences that do not fit the type saturate.
---
--- `volume:top_hat{radius=, border="nearest", dark=false, shape="box", value=}`
---@param input Volume
---@param options vox.options.top_hat
---@return Volume top_hat
function vox.top_hat(input, options) end

---@class vox.results.topology
---@field boundary_edges integer
---@field edges integer
---@field euler integer
---@field faces integer
---@field flipped_edges integer
---@field nonmanifold_edges integer
---@field vertices integer

--- Counts a mesh's vertices, edges and faces, and its defective edges.
---
--- `boundary_edges` have one face, `flipped_edges` have two that disagree on what is outside, and
--- `nonmanifold_edges` have more. A printable mesh has none of these. `euler` is `vertices` less
--- `edges` plus `faces`. Vertices at one position count as one, and a face with two corners at one
--- position does not count.
---
--- `mesh:topology()`
---@param input Mesh
---@return vox.results.topology topology
function vox.topology(input) end

---@class vox.options.tortuosity
--- the direction of the flow: x, y or z
---@field axis? "x"|"y"|"z"
--- the most, after which it warns: a whole number from 1 to 1000000
---@field iterations? integer
--- the faces along the flow are sealed, or joined to the opposite ones: one of wall, periodic
---@field sides? "wall"|"periodic"
--- the relative error to stop at: a finite number from 1e-07 to 0.1
---@field tolerance? number

--- The tortuosity factor of a mask, from steady diffusion between two of its faces.
---
--- As in TauFactor, it is the mask's share of the volume, closed pores included, over its relative
--- diffusivity. Straight channels give 1, and no path gives infinity. Over the porosity, it is the
--- formation factor. Voxels are joined by their faces. It needs about 70 bytes for each voxel of
--- the paths.
---
--- `volume:tortuosity{axis="z", iterations=2000, sides="wall", tolerance=0.001}`
---@param input Volume
---@param options? vox.options.tortuosity
---@return number tortuosity
---@return Volume field
function vox.tortuosity(input, options) end

--- Every voxel, as one flat Lua list with x fastest.
---
--- `volume:totable()`
---@param input Volume|Array
---@return number[] numbers
function vox.totable(input) end

---@class vox.options.transfer
--- what a CT scan stores for 0 HU, often 1024: a finite number
---@field offset? number
--- evenly spaced over `range`: a list
---@field opacities? table
--- the length over which an opacity holds; by default the smallest spacing: a finite number above 0
---@field per? number
--- {value, opacity, {r, g, b}} by rising value; the colour may be left out: a list
---@field points? table
--- a ready one: one of bone, labels, ramp, soft_tissue
---@field preset? "bone"|"labels"|"ramp"|"soft_tissue"
--- of opacities, by default their indices from 0; or of the ramp, by default 0 to 255: two numbers,
--- {low, high}
---@field range? number[]

--- Makes a transfer function: opacity and colour for each value.
---
--- It is linear between its points and holds its ends. Two points with one value make a step. NaN
--- is transparent. `tf.points` gives the points back, to change and use again.
---
--- The presets bone and soft_tissue are for CT in Hounsfield units, ramp is grey, and with labels
--- every voxel that is not 0 is opaque, in its label's colour.
---
--- `vox.transfer{offset=, opacities=, per=, points=, preset=, range=}`
---@param options? vox.options.transfer
---@return Transfer transfer
function vox.transfer(options) end

---@class vox.options.transform
--- rows of an affine map, instead: a list
---@field matrix? table
--- degrees, counterclockwise about each: three numbers, {x, y, z}
---@field rotate? number[]|Vector
--- about the origin; negative mirrors: one number or three
---@field scale? number|number[]|Vector
--- in world units: three numbers, {x, y, z}
---@field translate? number[]|Vector

--- Scales, turns and moves a mesh.
---
--- It is scaled, then turned about the world's x, y and z axes in that order, then moved. Faces
--- still point outward after a mirroring.
---
--- `mesh:transform{matrix=, rotate=, scale=, translate=}`
---@param input Mesh
---@param options? vox.options.transform
---@return Mesh transform
function vox.transform(input, options) end

---@class vox.options.tune
--- a list of values for each name, the usual one first: a table
---@field candidates table
--- takes a kernel and its choice, and launches it: a function
---@field run function
--- macros, as in {N=4, FAST=true}: a table
---@field defines? table
--- as for vox.kernel: a string
---@field entry? string
--- as for vox.kernel: a path
---@field file? string
--- folders for #include, relative to the calling script: a path or a list
---@field include? string|table
--- each key has a winner of its own, as for small and large volumes: a string or a number
---@field key? string|number
--- for NVRTC, as in {"--use_fast_math"}: a string or a list
---@field options? string|table
--- the values that all choices share: a table
---@field params? table
--- never takes the stored winner or else the first choice: one of once, always, never
---@field search? "once"|"always"|"never"
--- as for vox.kernel: a string
---@field source? string

--- Times a template with each of its candidates, and returns the fastest kernel.
---
--- Every combination of `candidates` is a choice. Its values fill the template beside `params`, but
--- for block, grid and shared, which are only handed to `run`. `run(k, choice)` launches the kernel
--- on typical data, many times over. If it returns volumes, they must equal the first choice's.
---
--- A choice that fails is skipped, with the reason. The winner is kept in the cache for this
--- device, so later calls and runs time nothing. docs/templates.md has the rest.
---
--- `vox.tune{candidates=, run=, defines=, entry=, file=, include=, key=, options=, params=a table,
--- search="once", source=}`
---@param options vox.options.tune
---@return Kernel kernel
---@return table choice
---@return DataTable? times
function vox.tune(options) end

---@class vox.options.tv_denoise
--- the strength, in grey values; start at the noise level: a finite number from 0 to 1e+30
---@field weight number
--- how many to run; with a tolerance the most, by default 5000: a whole number from 1 to 1000000
---@field iterations? integer
--- the upper bound: a number
---@field max? number
--- the lower bound on the result: a number
---@field min? number
--- for solvers in Lua: a table, empty at first, through which each call starts where the last one
--- ended: a table
---@field state? table
--- the duality gap to stop at, over the objective; by default 1e-4: a finite number above 0
---@field tolerance? number

--- Total variation denoising, which flattens regions and keeps their edges.
---
--- The result u minimises sum((u - v)^2) / 2 + weight * sum(|gradient of u|), where the gradient is
--- taken per voxel of the finest axis. It stops when the duality gap proves that this objective is
--- within `tolerance` of its least, and warns if it never does. With `iterations` alone it runs
--- exactly that many. NaN and infinity stay as they are, and their neighbours ignore them. A
--- streamed result is the one in memory. Devices agree to about 1e-4 of the weight.
---
--- `volume:tv_denoise{weight=, iterations=, max=math.huge, min=-inf, state=, tolerance=}`
---@param input Volume
---@param options vox.options.tv_denoise
---@return Volume volume
---@return number? gap
---@return integer? iterations
function vox.tv_denoise(input, options) end

--- The distinct values in rising order, and how often each occurs.
---
--- As in NumPy, every NaN counts as one value, which comes last.
---
--- `volume:unique()`
---@param input Volume|Array
---@return Array value
---@return Array count
function vox.unique(input) end

---@class vox.options.vesselness
--- the scales, in voxels: a finite number or a list
---@field sigmas number|table
--- higher rejects plates more: a finite number above 0
---@field alpha? number
--- lower rejects blobs more: a finite number above 0
---@field beta? number
--- what lies beyond the volume, as in SciPy: one of nearest, reflect, mirror
---@field border? "nearest"|"reflect"|"mirror"
--- finds dark tubes in place of bright ones: true or false
---@field dark? boolean
--- the Hessian's norm below which tubes fade, by default half the largest: a finite number above 0
---@field gamma? number
--- the reach, in sigmas: a finite number from 3 to 10
---@field truncate? number

--- How much each voxel looks like the middle of a tube: Frangi's filter.
---
--- It is the highest response over the scales, from 0 to 1. A tube of radius r responds most at a
--- sigma of about 0.7 r. A sigma counts voxels along the axis of the finest spacing, and the
--- Gaussian is as wide in the world along the others. In a 2D image it finds lines.
---
--- The Hessian is multiplied by sigma squared, as in Frangi's paper, so thick tubes respond as
--- strongly as thin ones. Give `gamma` to compare scans, or if a few voxels are far brighter than
--- the tubes; that also saves a pass. A NaN spreads as far as the filter reaches. Devices agree to
--- about 1e-5, except at single voxels where two eigenvalues of opposite signs are equally large.
---
--- `volume:vesselness{sigmas=, alpha=0.5, beta=0.5, border="nearest", dark=false, gamma=,
--- truncate=4}`
---@param input Volume
---@param options vox.options.vesselness
---@return Volume vesselness
---@return number gamma
function vox.vesselness(input, options) end

---@class vox.options.view
--- of the first layer: one of picture's, or a colour such as green: a string
---@field colormap? string
--- more layers, on any grid: a volume or a mesh or a path or a table
---@field overlay? Volume|Mesh|string|table
--- to listen on; by default, or if it is in use, any free one: a whole number from 1 to 65535
---@field port? integer
--- whether to wait for Continue, or the most seconds to; by default only scripts do: true or false
--- or a finite number above 0
---@field wait? boolean|number
--- the first layer's black and white: two numbers, {low, high}
---@field window? number[]

--- Shows volumes, labels and meshes in a browser: three slices and a view in 3D.
---
--- It prints the page's address, and over ssh the command that forwards its port. A script then
--- waits until you press Continue on the page. At a prompt it returns at once, and the page follows
--- each new view.
---
--- Several layers are a list, or a table by name. A layer is a volume, a mesh, a file, or {data=,
--- name=, kind=, colormap=, window=, table=, read=}. A file gives all of its channels, time points
--- and labels, and of a pyramid only what is on screen is read. docs/viewer.md has the rest.
---
--- `layers:view{colormap=, overlay=, port=, wait=, window=}`
---@param layers Volume|Mesh|string|table
---@param options? vox.options.view
function vox.view(layers, options) end

---@class vox.options.volume
--- every voxel's value, x fastest: a list or an array
---@field data? table|Array
--- where x, y and z point: three vectors, one for each axis
---@field direction? (number[]|Vector)[]
--- by default f32, or an array's own: one of u8, i8, u16, i16, u32, i32, u64, i64, f32, f64
---@field dtype? "u8"|"i8"|"u16"|"i16"|"u32"|"i32"|"u64"|"i64"|"f32"|"f64"|string
--- the value of every voxel, by default 0: a number
---@field fill? number
--- supplies what other options do not: a volume or a grid
---@field like? Grid|Volume
--- the centre of voxel 0,0,0: three numbers, {x, y, z}
---@field origin? number[]|Vector
--- voxels along each axis: whole numbers, {x, y, z} above 0
---@field size? number[]|Vector
--- the size of a voxel: one number or three above 0
---@field spacing? number|number[]|Vector
--- keeps the result on disk; by default, if an input or `like` is streamed: true or false
---@field stream? boolean
--- of spacing and origin: m, mm, um, nm or angstrom
---@field unit? "m"|"mm"|"um"|"nm"|"angstrom"|string

--- Makes a volume.
---
--- It needs a size, or the grid of another. The type is not taken from `like`. An array as `data`
--- stays on the device, and is not copied unless its type changes, as by `astype`.
---
--- `vox.volume{data=, direction=, dtype=, fill=, like=, origin=, size=, spacing=, stream=, unit=}`
---@param options? vox.options.volume
---@return Volume volume
function vox.volume(options) end

---@class vox.options.voxelize
--- the grid to use: a volume or a grid
---@field like? Grid|Volume
--- voxels to add all round: a whole number from 0 to 1073741824
---@field margin? integer
--- what a voxel holds: one of solid, surface, coverage, distance
---@field mode? "solid"|"surface"|"coverage"|"distance"
--- voxels along the mesh's longest side: a whole number from 1 to 1073741824
---@field resolution? integer
--- what counts as inside: one of winding, parity, vote, double
---@field rule? "winding"|"parity"|"vote"|"double"
--- directions that vote, by default 11: a whole number from 1 to 255
---@field samples? integer
--- the size of a voxel: one number or three above 0
---@field spacing? number|number[]|Vector
--- keeps the result on disk; by default, if an input or `like` is streamed: true or false
---@field stream? boolean

--- Turns a mesh into a volume.
---
--- `solid` sets the voxels whose centres are inside, and `surface` those that a face touches.
--- `coverage` is the share of each voxel that is inside. `distance` is to the nearest face, in
--- world units, and negative inside.
---
--- The rule says what is inside. `winding` joins overlapping parts, spans holes, and takes a mesh
--- that is inside out. `parity` counts crossings along x. `vote` takes the majority of that count
--- over several directions, for faces that point any way. `double` is for walls modelled twice.
---
--- `mesh:voxelize{like=, margin=0, mode="solid", resolution=, rule="winding", samples=, spacing=,
--- stream=}`
---@param input Mesh
---@param options? vox.options.voxelize
---@return Volume voxelize
function vox.voxelize(input, options) end

---@class vox.options.wall_thickness
--- see above: one of sphere, ray
---@field method? "sphere"|"ray"

--- The mesh, with the thickness of the wall behind each vertex.
---
--- The thicknesses become its `values`. `sphere` is the diameter of the largest sphere inside the
--- part that touches the vertex, and falls toward 0 at a convex edge. `ray` is the distance along
--- the inward normal to the far side, and is too high where the two sides are not parallel. Both
--- use the mesh's normals if it has any. A vertex whose ray leaves through a hole gets NaN.
---
--- `mesh:wall_thickness{method="sphere"}`
---@param input Mesh
---@param options? vox.options.wall_thickness
---@return Mesh wall_thickness
function vox.wall_thickness(input, options) end

---@class vox.options.watershed
--- labels where the floods start, and 0 elsewhere: a volume on the same grid
---@field markers Volume
--- whether neighbours share a face, an edge or a corner: 1, 2 or 3 (or 6, 18 or 26)
---@field connectivity? 1|2|3|6|18|26
--- leaves 0 between different labels: true or false
---@field lines? boolean
--- no flood enters where this is 0: a volume on the same grid
---@field mask? Volume

--- Marker-controlled watershed segmentation.
---
--- A voxel takes the label of the neighbour that the flood reached first. Plateaus are shared by
--- the steps across them, and the result is the same on every device and in every run. Voxels that
--- no marker can reach, outside the mask or NaN are 0, and so without markers all are.
---
--- `volume:watershed{markers=, connectivity=1, lines=false, mask=}`
---@param input Volume
---@param options vox.options.watershed
---@return Volume watershed
function vox.watershed(input, options) end

--- Merges vertices that have exactly the same position.
---
--- The first of them stays, with its normal, value and colour.
---
--- `mesh:weld()`
---@param input Mesh
---@return Mesh weld
function vox.weld(input) end

--- The rows of a table that pass a test.
---
--- `data table:where(test)`
---@param input DataTable
---@param test function
---@return DataTable where
function vox.where(input, test) end

---@class vox.options.with
--- where x, y and z point: three vectors, one for each axis
---@field direction? (number[]|Vector)[]
--- supplies what other options do not: a volume or a grid
---@field like? Grid|Volume
--- the centre of voxel 0,0,0: three numbers, {x, y, z}
---@field origin? number[]|Vector
--- the size of a voxel: one number or three above 0
---@field spacing? number|number[]|Vector
--- of spacing and origin: m, mm, um, nm or angstrom
---@field unit? "m"|"mm"|"um"|"nm"|"angstrom"|string

--- The same voxels on another grid.
---
--- Nothing is resampled or converted: `unit` only names the unit. No memory is used until one of
--- the two volumes is changed.
---
--- `volume:with{direction=, like=, origin=, spacing=, unit=}`
---@param input Volume
---@param options? vox.options.with
---@return Volume with
function vox.with(input, options) end

---@class vox.options.write
--- Zarr, TIFF: what a list of volumes is; by default channels: any value
---@field along? any
--- HDF5: keeps what else the file holds: any value
---@field append? any
--- Zarr, TIFF: one for each channel: any value
---@field channel_names? any
--- Zarr: voxels of a chunk: any value
---@field chunk? any
--- HDF5: true for gzip; NRRD: true for gzip; TIFF: true for deflate; VTI: true for zlib; Zarr:
--- false for none: any value
---@field compress? any
--- binvox: pad to a cube, as some readers need: any value
---@field cube? any
--- HDF5: its path in the file: any value
---@field dataset? any
--- Zarr: how the levels are made; by default mean, but mode for labels and masks: any value
---@field downsample? any
--- CSV: puts ' before text that a spreadsheet would take for a formula: any value
---@field guard? any
--- Zarr: labels to keep with the image, or a table of them by name: any value
---@field labels? any
--- Zarr: of the pyramid; by default, until no side is above 256: any value
---@field levels? any
--- VTP: for a table of points, one whose rows join the labels `a` and `b`: any value
---@field lines? any
--- 3MF: the part's; by default the file's; VTI: what the array is called; VTP: what the mesh's
--- values are called: any value
---@field name? any
--- Zarr: false writes a plain array: any value
---@field ome? any
--- Zarr: voxels of a file, or false for a file for each chunk: any value
---@field shard? any
--- PLY: write text instead of binary; STL: write text instead of binary: any value
---@field text? any
--- Zarr, TIFF: seconds from one time point to the next: any value
---@field time_step? any
--- converts to this, or names a missing one: m, mm, um, nm or angstrom
---@field unit? "m"|"mm"|"um"|"nm"|"angstrom"|string
--- VTP: more values by name, each a volume to sample, or an array or a list of them: any value
---@field values? any
--- NIfTI: 1 unless a side is over 32767; Zarr: OME-Zarr 0.5 in Zarr 3, the default, or 0.4 in Zarr
--- 2: any value
---@field version? any

--- Writes a file, in the format that its extension names.
---
--- The file appears whole or not at all, and a failed write leaves the old one. A volume goes to
--- one file for each slice if the name has a place for the number, as in out/slice_%04d.tif.
---
--- OME-TIFF and Zarr take several volumes too: a list of channels, a table of channels by name, or
--- a list with one of those for each time point.
---
--- `data table:write(path, {along=, append=, channel_names=, chunk=, compress=, cube=, dataset=,
--- downsample=, guard=, labels=, levels=, lines=, name=, ome=, shard=, text=, time_step=, unit=,
--- values=, version=})`
---@param input DataTable|Mesh|Picture|Report|Volume|table
---@param path string
---@param options? vox.options.write
function vox.write(input, path, options) end

--- Writes the pores and throats of a network as one file, for ParaView or OpenPNM.
---
--- A .vtp file has a point for each pore and a line for each throat, with all their numbers. A .csv
--- file is laid out for OpenPNM's network_from_csv, with its names, and in metres if the tables
--- have a unit. The tables may have been sorted or filtered, but every throat needs both its pores.
---
--- `pores:write_network(throats, path)`
---@param pores DataTable
---@param throats DataTable
---@param path string
function vox.write_network(pores, throats, path) end

---@class Volume
---@field dtype string
---@field size Vector
---@field spacing Vector
---@field origin Vector
---@field direction Vector[]
---@field unit string?
---@field voxels integer
---@field grid Grid
---@field streamed boolean
---@operator add(Volume|number): Volume
---@operator sub(Volume|number): Volume
---@operator mul(Volume|number): Volume
---@operator div(Volume|number): Volume
---@operator unm: Volume
local Volume = {}
Volume.add_noise = vox.add_noise
Volume.ambient_occlusion = vox.ambient_occlusion
Volume.anisotropy = vox.anisotropy
Volume.astype = vox.astype
Volume.backproject = vox.backproject
Volume.branches = vox.branches
Volume.calibrate = vox.calibrate
Volume.cgls = vox.cgls
Volume.classify = vox.classify
Volume.clear_border = vox.clear_border
Volume.closing = vox.closing
Volume.conductivity = vox.conductivity
Volume.contacts = vox.contacts
Volume.convolve = vox.convolve
Volume.copy = vox.copy
Volume.count = vox.count
Volume.crop = vox.crop
Volume.deconvolve = vox.deconvolve
Volume.dilate = vox.dilate
Volume.distance = vox.distance
Volume.drainage = vox.drainage
Volume.equals = vox.equals
Volume.erode = vox.erode
Volume.euler_number = vox.euler_number
Volume.expand_labels = vox.expand_labels
Volume.extended_maxima = vox.extended_maxima
Volume.extended_minima = vox.extended_minima
Volume.fbp = vox.fbp
Volume.fft = vox.fft
Volume.fill = vox.fill
Volume.fill_holes = vox.fill_holes
Volume.find_center = vox.find_center
Volume.find_hardening = vox.find_hardening
Volume.find_surface = vox.find_surface
Volume.fista = vox.fista
Volume.flip = vox.flip
Volume.free = vox.free
Volume.gaussian = vox.gaussian
Volume.get = vox.get
Volume.gradient = vox.gradient
Volume.h_maxima = vox.h_maxima
Volume.h_minima = vox.h_minima
Volume.hessian_eigenvalues = vox.hessian_eigenvalues
Volume.histogram = vox.histogram
Volume.ifft = vox.ifft
Volume.inspect = vox.inspect
Volume.isosurface = vox.isosurface
Volume.label = vox.label
Volume.linearize = vox.linearize
Volume.load = vox.load
Volume.local_maxima = vox.local_maxima
Volume.local_minima = vox.local_minima
Volume.local_thickness = vox.local_thickness
Volume.local_threshold = vox.local_threshold
Volume.max = vox.max
Volume.mean = vox.mean
Volume.measure = vox.measure
Volume.median = vox.median
Volume.min = vox.min
Volume.multi_otsu = vox.multi_otsu
Volume.nl_means = vox.nl_means
Volume.noise_level = vox.noise_level
Volume.nonzero = vox.nonzero
Volume.normalize = vox.normalize
Volume.opacity = vox.opacity
Volume.opening = vox.opening
Volume.orientation = vox.orientation
Volume.orientation_tensor = vox.orientation_tensor
Volume.otsu = vox.otsu
Volume.pad = vox.pad
Volume.paint = vox.paint
Volume.percentile = vox.percentile
Volume.percolating = vox.percolating
Volume.permeability = vox.permeability
Volume.permute = vox.permute
Volume.picture = vox.picture
Volume.pore_network = vox.pore_network
Volume.profile = vox.profile
Volume.project = vox.project
Volume.random_walker = vox.random_walker
Volume.reconstruct = vox.reconstruct
Volume.register = vox.register
Volume.relabel = vox.relabel
Volume.remove_outliers = vox.remove_outliers
Volume.remove_rings = vox.remove_rings
Volume.remove_small = vox.remove_small
Volume.render = vox.render
Volume.replace_invalid = vox.replace_invalid
Volume.resample = vox.resample
Volume.retrieve_phase = vox.retrieve_phase
Volume.select = vox.select
Volume.set = vox.set
Volume.show = vox.show
Volume.sirt = vox.sirt
Volume.skeleton = vox.skeleton
Volume.slice = vox.slice
Volume.split = vox.split
Volume.std = vox.std
Volume.stream = vox.stream
Volume.sum = vox.sum
Volume.suppress_maxima = vox.suppress_maxima
Volume.suppress_minima = vox.suppress_minima
Volume.surfaces = vox.surfaces
Volume.texture = vox.texture
Volume.threshold = vox.threshold
Volume.top_hat = vox.top_hat
Volume.tortuosity = vox.tortuosity
Volume.totable = vox.totable
Volume.tv_denoise = vox.tv_denoise
Volume.unique = vox.unique
Volume.vesselness = vox.vesselness
Volume.view = vox.view
Volume.watershed = vox.watershed
Volume.with = vox.with
Volume.write = vox.write

---@class Mesh
---@field vertex_count integer
---@field face_count integer
---@field unit string?
---@field streamed boolean
---@field vertices Array
---@field faces Array
---@field normals Array?
---@field values Array?
---@field colors Array?
local Mesh = {}
Mesh.align = vox.align
Mesh.area = vox.area
Mesh.bounds = vox.bounds
Mesh.color = vox.color
Mesh.decimate = vox.decimate
Mesh.deviation = vox.deviation
Mesh.enclosed_volume = vox.enclosed_volume
Mesh.fit = vox.fit
Mesh.is_closed = vox.is_closed
Mesh.parts = vox.parts
Mesh.render = vox.render
Mesh.sample = vox.sample
Mesh.show = vox.show
Mesh.silhouette = vox.silhouette
Mesh.smooth = vox.smooth
Mesh.topology = vox.topology
Mesh.transform = vox.transform
Mesh.view = vox.view
Mesh.voxelize = vox.voxelize
Mesh.wall_thickness = vox.wall_thickness
Mesh.weld = vox.weld
Mesh.write = vox.write

---@return any
function Mesh:free(...) end

-- All of a streamed mesh, in device memory.
---@return Mesh
function Mesh:load() end

---@return any
function Mesh:copy() end

-- Names the unit, and converts nothing.
---@return any
function Mesh:with(o) end

-- What vox.mesh takes.
---@return any
function Mesh:totable() end

---@class Transfer
---@field points Point[]
---@field per number?
---@field labels boolean

---@class DataTable
---@field columns string[]
---@field [integer] Row
---@operator len: integer
local DataTable = {}
DataTable.column = vox.column
DataTable.group = vox.group
DataTable.join = vox.join
DataTable.show = vox.show
DataTable.sort = vox.sort
DataTable.where = vox.where
DataTable.write = vox.write
DataTable.write_network = vox.write_network

-- Adds or replaces columns. Each is one value for all rows, a list, or a function of the row.
---@param given table<string, any>
---@return DataTable
function DataTable:with(given) end

---@class Array
---@field dtype string
---@field length integer
---@operator len: integer
local Array = {}
Array.astype = vox.astype
Array.copy = vox.copy
Array.count = vox.count
Array.fill = vox.fill
Array.free = vox.free
Array.get = vox.get
Array.histogram = vox.histogram
Array.max = vox.max
Array.mean = vox.mean
Array.min = vox.min
Array.nonzero = vox.nonzero
Array.percentile = vox.percentile
Array.set = vox.set
Array.sort = vox.sort
Array.std = vox.std
Array.sum = vox.sum
Array.totable = vox.totable
Array.unique = vox.unique

---@class Geometry
---@field beam "cone"|"parallel"
---@field views integer
---@field detector integer[]
---@field pixel number[]
---@field vectors number[][]
---@field angles number[]?
---@field offset number[]?
---@field tilt number[]?
---@field curved boolean
---@field unit string?
---@field isocenter Vector?
---@field with fun(self: Geometry, o: {offset: any, tilt: any}): Geometry
local Geometry = {}

-- The same scan with another offset or tilt. Vectors that were given as such count as having none.
---@param o table
---@return Geometry
function Geometry:with(o) end

---@class Grid
---@field size Vector
---@field spacing Vector
---@field origin Vector
---@field direction Vector[]
---@field unit string?
---@field voxels integer

---@class Vector
---@field x number
---@field y number
---@field z number
---@field [integer] number

---@class Texture
---@field volume fun(self: Texture): Volume
local Texture = {}
Texture.free = vox.free

---@class Report
---@field title string
local Report = {}
Report.write = vox.write

---@param ... any
---@return Report
function Report:add(...) end

---@class Kernel
---@field entry string
---@field source string
---@field ptx string
---@field specialized boolean
---@field launch fun(self: Kernel, shape: Shape, ...: any)
---@field constant fun(self: Kernel, name: string, data?: any): Array|string|nil
---@field array fun(self: Kernel, parameter: string, list: any[]): Array
---@field bytes fun(self: Kernel, parameter: string, list: any[]): string

---@class Picture
---@field size integer[] width and height
local Picture = {}
Picture.show = vox.show
Picture.write = vox.write

-- Red, green and blue, from 0 to 255.
---@param x any
---@param y any
---@return integer ...
function Picture:get(x, y) end

---@return any
function Picture:free() end

---@alias Point {[1]: number, [2]: number, [3]: number[]} value, opacity and colour

---@alias Row table<string, Cell>

---@class Shape
---@field grid? integer|integer[]
---@field block? integer|integer[]
---@field over? integer|integer[]
---@field shared? integer

---@alias Cell number|string|boolean|nil

return vox
