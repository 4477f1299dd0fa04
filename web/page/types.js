// The data that lua/luacpi/html writes, and the types that the modules share. What was not
// measured is absent, or -1 in an array of numbers. Things refer to each other by index.

/**
 * The fields mean what they mean to a Lua script.
 * @typedef {object} Costs
 * @property {number} [executed]
 * @property {number} [cycles]
 * @property {number} [samples]
 * @property {boolean} [few_samples]
 * @property {number} [cpi]
 * @property {number} [cpi_error]
 * @property {string} [cpi_withheld]
 * @property {number[]} [events] in the order of `Run.event_names`
 * @property {number[]} [simulated] in the order of `Run.figures`
 * @property {number} [total_executed]
 * @property {number} [total_cycles]
 * @property {number} [total_cpi]
 * @property {boolean} [filtered] whether --filter leaves it out
 */

/**
 * @typedef {object} RunFields
 * @property {"cycles" | "executed"} metric what shares are of
 * @property {string} command
 * @property {string} program
 * @property {string} arch
 * @property {string} version
 * @property {string[]} event_names
 * @property {{field: string, title: string, label: string}[]} figures of the cache collector
 * @property {{label: string, text: string}[]} notices
 * @property {boolean} [counted]
 * @property {boolean} [cycles_estimated]
 * @property {string} [engine]
 * @property {string} [sampler]
 * @property {number} [frequency]
 * @property {number} [clock_hz]
 * @property {number} [exit_status]
 * @property {number} [wall_ns]
 * @property {number} [user_ns]
 * @property {number} [system_ns]
 */

/**
 * @typedef {Costs & RunFields} Run
 * @typedef {Costs & {file?: number, line?: number, last_line?: number}} Located
 * @typedef {Located & {name: string, module: number, address: string, calls?: number}} Func
 * @typedef {Located & {func: number}} InFunc
 * @typedef {InFunc & {address: string, depth: number, parent?: number, invocations?: number,
 *   iterations?: number, cycles_per_iteration?: number}} Loop
 * @typedef {InFunc & {file: number, line: number}} HotLine
 * @typedef {InFunc & {address: string, text?: string}} HotInstruction
 * @typedef {Costs & {name: string, path: string}} Module
 * @typedef {Costs & {name: string, process: number, index: number}} Thread
 * @typedef {{path: string, problem?: string, lines?: Record<number, string>}} SourceFile
 */

/**
 * @typedef {Costs & {count: number, mean: number, median: number, minimum: number, maximum: number,
 *   deviation?: number, scaled?: boolean}} Summary of one figure over a region's passes
 * @typedef {Costs & {values: number[], thread?: string, abandoned?: boolean}} Capture by figure
 * @typedef {{name: string, figures: {figure: string, summary?: Summary}[], captures: Capture[],
 *   remarks: string[]}} Region
 * @typedef {{metric: string, when?: string, cost: string, quality: string}} ModelCase
 * @typedef {{name: string, extent?: string, remarks: string[], cases: ModelCase[],
 *   plots: string[]}} Model its plots are in SVG
 */

/**
 * @typedef {Record<"allocations" | "allocated_bytes" | "short_lived" | "peak_blocks" |
 *   "peak_bytes" | "leaked_blocks" | "leaked_bytes", number>} HeapFigures
 * @typedef {Costs & HeapFigures & {frames: number[], through?: string}} HeapStack
 * @typedef {HeapFigures & {stacks: HeapStack[], limit: number, threads: (Thread & HeapFigures)[],
 *   frames: [name: string, place: string][],
 *   periods: {end_ns: number, bytes: number, allocations: number}[]}} Heap
 */

/**
 * @typedef {object} Overview
 * @property {Run} run
 * @property {Module[]} modules
 * @property {Func[]} functions
 * @property {Loop[]} loops
 * @property {HotLine[]} lines
 * @property {HotInstruction[]} instructions
 * @property {Thread[]} threads
 * @property {Region[]} regions
 * @property {Heap} [heap]
 * @property {Model[]} models
 * @property {SourceFile[]} files
 * @property {boolean} [lacks_graphviz]
 * @property {{lines: number, instructions: number}} limits
 * @property {{parents: number[], kinds: string, items: number[], weights: number[]}} flame
 */

/**
 * What Graphviz found. Each part starts with its identity and its coordinates; y grows upwards.
 * @typedef {object} Layout
 * @property {number[]} box
 * @property {[[block: number], centre: number[]][]} block
 * @property {[[loop: number], corners: number[]][]} loop
 * @property {LayoutEdge[]} edge
 * @typedef {[[from: number, to: number, count: number], tipThenCurve: number[], label: number[],
 *   isBack?: boolean]} LayoutEdge
 */

/**
 * @typedef {[func: number, count: number, total: number]} StoredCall
 * @typedef {object} StoredCode
 * @property {StoredCall[]} callers
 * @property {StoredCall[]} callees
 * @property {[func: number, count: number, total: number, offset: number][]} sites
 * @property {{offsets: number[], lengths: number[], counts: number[], loops: number[],
 *   costs: [number, Costs][]}} blocks
 * @property {[from: number, to: number, count: number][]} edges
 * @property {{sizes: number[], texts: string[], places: number[], costs: [number, Costs][]}}
 *   instructions
 * @property {[inlined: string, ...lines: number[]][]} places
 * @property {(Costs & {file: number, line: number})[]} lines
 * @property {[file: number, first: number, last: number][]} excerpts
 * @property {Layout | "failed"} [graph]
 */

/**
 * A function's code, unpacked.
 * @typedef {{func: number, count?: number, total?: number}} Call
 * @typedef {Costs & {address: string, count?: number, loop?: Loop, instructions: Instruction[],
 *   successors: {block: Block, count: number}[], adjoining?: Block}} Block
 * @typedef {Costs & {index: number, address: string, text: string, block: Block, calls: Call[],
 *   inlined?: string, lines: Line[]}} Instruction its own line is first, then the inlined calls'
 * @typedef {Costs & {file: number, line: number, inlined?: number, instructions: Instruction[]}}
 *   Line `inlined` is the cost of its inlined calls, and `instructions` includes theirs
 * @typedef {{func: Func, stored: StoredCode, callers: Call[], callees: Call[], loops: Loop[],
 *   blocks: Block[], instructions: Instruction[], lines: Line[]}} Code
 * @typedef {{cursor: Instruction, instructions: Instruction[], line?: Line, loop?: Loop}} Chosen
 * @typedef {{element: HTMLElement, show: (chosen: Chosen) => void}} Pane
 */

/**
 * @typedef {Node | string | false | undefined} Child
 * @typedef {Record<string, string | number | undefined>} Route what follows "#" in the address
 * @typedef {{keys: string[], help: string, act: (key: string) => void}} Shortcut
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {string} title
 * @property {Shortcut[]} shortcuts
 * @property {(route: URLSearchParams) => void} update is called once it is in the document
 */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} key its name in addresses, and its class in style sheets
 * @property {string} title
 * @property {string} [help]
 * @property {boolean} [isText] whether it is searched, and sorted from A to Z
 * @property {boolean} [absent] whether the profile lacks what it shows
 * @property {(row: Row) => number | string | undefined} value
 * @property {(row: Row) => Child} [cell] by default the value, with a number shortened
 */
