package rewrite

// MaxSize is the largest module file, debugging sections included.
const MaxSize = 256 << 20

// What a module may hold. Real programs stay far below these; each stands between a count in the
// file and an allocation or a superlinear pass in a compiler.
const (
	maxCode      = 64 << 20
	maxBody      = 2 << 20
	maxTypes     = 10_000
	maxParams    = 128
	maxResults   = 32
	maxImports   = 1_000
	maxFunctions = 200_000
	maxGlobals   = 10_000
	maxExports   = 100_000
	maxName      = 4096
	maxLocals    = 50_000
	maxAllLocals = 8 << 20
	maxSegments  = 100_000
	maxPassive   = 16 << 20 // one memory.init cannot be interrupted
	maxTables    = 16
	maxElements  = 1 << 20 // across all tables, however they grow
	maxNesting   = 20_000
	maxPages     = 1<<16 - 1 // a full 4 GiB overflows 32-bit lengths in back ends

	// The shapes that cost wazero's compiler the most, measured: these keep it to about 1 GB and
	// a minute. It tracks each variable and stack value along each edge of the control-flow graph,
	// takes time in the square of a function's edges, and declares every global in every function.
	maxEdges        = 1 << 16
	maxAccesses     = 1 << 17
	maxFunctionWork = 1 << 23
	maxModuleWork   = 1 << 28
	maxSquaredEdges = 1 << 32
	maxDeclarations = 1 << 26
)

// How much may happen between two calls to the host.
const (
	// Fuel is how many checks pass between calls to the host.
	Fuel = 2048
	// maxDistance is the cost of the longest path between two checks in untrusted code.
	maxDistance = 128
	// accessCost is what a load or store counts for, as it may fault in a page.
	accessCost = 16
	// bulkInline is the longest fill or copy that runs in one piece. The host does longer ones.
	bulkInline = 64 << 10
)
