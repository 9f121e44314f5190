"""A kernel's figures, as in `report --json`.

docs/report.md lists them, and docs/analysis.md defines them. Times are cycles, addresses are ELF addresses, and what is
unknown is None.
"""

from dataclasses import dataclass
from typing import Optional

from ._record import Record


@dataclass(frozen=True)
class Percentiles(Record):
    """The least, the median, the 95th percentile and the greatest of some values."""

    min: int
    median: int
    p95: int
    max: int


@dataclass(frozen=True)
class WorkgroupCycles(Percentiles):
    """The lives of all workgroups."""

    count: int
    p25: int
    p75: int


@dataclass(frozen=True)
class Finding(Record):
    """Something to change. Its `ceiling` is the most that this can save, as a share of the dispatch from 0 to 1."""

    id: str
    title: str
    evidence: list[str]
    advice: str
    addresses: list[int]
    sources: list[str]
    ceiling: Optional[float]


@dataclass(frozen=True)
class Launch(Record):
    """What the first dispatch was allotted."""

    vgprs: Optional[int]
    agprs: Optional[int]
    sgprs: Optional[int]
    lds_bytes: Optional[int]
    scratch: Optional[bool]
    wave_size: Optional[int]
    workgroup_size: Optional[list[int]]
    grid_size: Optional[list[int]]
    note: Optional[str]


@dataclass(frozen=True)
class Compiled(Record):
    """What the code object says that the kernel needs."""

    vgprs: int
    agprs: int
    sgprs: int
    vgpr_spills: int
    sgpr_spills: int
    lds_bytes: int
    scratch_bytes: int


@dataclass(frozen=True)
class Step(Record):
    """How far a resource must shrink for one more wave."""

    resource: str
    from_: int
    to: int


@dataclass(frozen=True)
class Occupancy(Record):
    """How many waves a SIMD held, and what limits that."""

    mean_waves_per_simd: float
    max_waves_per_simd: int
    slots_per_simd: Optional[int]
    allowed: dict[str, int]
    limited_by: Optional[str]
    next_step: Optional[list[Step]]


@dataclass(frozen=True)
class MainPipe(Record):
    """The time of the pipe that does the kernel's main work, with its idle cycles by cause."""

    pipe: str
    span: int
    busy: int
    no_wave: int
    start_up: int
    without_address: int
    idle: dict[str, int]
    complete: bool


@dataclass(frozen=True)
class Rounds(Record):
    """How often the workgroups fill the slots that there are for them."""

    workgroups: Optional[int]
    slots: Optional[int]
    rounds: Optional[float]


@dataclass(frozen=True)
class CuTime(Rounds):
    """The time of the CUs of the traced SEs. `grid` has the rounds of the whole GPU."""

    total: int
    ramp: int
    occupied: int
    between: int
    tail: int
    cus: int
    grid: Optional[Rounds]


@dataclass(frozen=True)
class Throughput(Record):
    """Bytes and operations: for each cycle on one CU, and for each second on the GPU."""

    global_bytes_per_cycle: float
    lds_bytes_per_cycle: float
    flops_per_cycle: float
    tb_per_s: Optional[float]
    tflops: Optional[float]
    peak_tb_per_s: Optional[float]
    peak_tflops: Optional[float]


@dataclass(frozen=True)
class StreamedCounter(Record):
    """The sum of a counter that was sampled into the trace."""

    name: str
    total: int
    utilisation: Optional[float]


@dataclass(frozen=True)
class MatrixCycles(Record):
    """The matrix pipe's busy cycles, by the counter and by our model."""

    measured: int
    modelled: int


@dataclass(frozen=True)
class DerivedCounter(Record):
    """A counter that is worked out from those of an RGP file."""

    name: str
    unit: str
    mean: float
    max: float


@dataclass(frozen=True)
class Counters(Record):
    """The hardware's counters."""

    streamed: list[StreamedCounter]
    matrix: Optional[MatrixCycles]
    derived: list[DerivedCounter]


@dataclass(frozen=True)
class Marker(Record):
    """The time of all waves in the shader's regions of one name."""

    name: str
    count: int
    cycles: int


@dataclass(frozen=True)
class Loop(Record):
    """A loop. `mix`, the bytes and `floors` are those of one pass."""

    number: int
    address: int
    first: int
    last: int
    back_edge: int
    depth: int
    source: Optional[str]
    iterations: int
    cycles: int
    trips: Percentiles
    cycles_per_iteration: Percentiles
    mix: dict[str, float]
    global_bytes: Optional[int]
    lds_bytes: Optional[int]
    floors: dict[str, int]


@dataclass(frozen=True)
class Pipes(Record):
    """The modelled busy cycles of each pipe, and the matrix pipe's idle cycles by cause."""

    span: int
    busy: dict[str, int]
    matrix_idle: dict[str, int]


@dataclass(frozen=True)
class Simd(Pipes):
    """The pipes of one SIMD."""

    se: int
    cu: int
    simd: int


@dataclass(frozen=True)
class Operand(Record):
    """The register that a stalled instruction waits for, and the address of the instruction that writes it."""

    register: str
    producer: int


@dataclass(frozen=True)
class Awaited(Record):
    """A memory access that a wait waited for."""

    address: int
    text: str
    mnemonic: str
    source: Optional[str]
    count: int
    mean_cycles_before: int
    likeliest: int
    blocked: int
    latency: Optional[Percentiles]


@dataclass(frozen=True)
class Instruction(Record):
    """An instruction of the code, with the sums over all its executions."""

    address: int
    dump_address: int
    text: str
    mnemonic: str
    class_: str
    source: Optional[str]
    kernel_source: Optional[str]
    loop: Optional[int]
    hits: int
    latency: int
    stall: int
    idle: int
    cycles: int
    exposed: int
    critical: Optional[int]
    cause: Optional[str]
    taken: Optional[int]
    blocked: Optional[int]
    depends_on: Optional[Operand]
    waits_for: list[Awaited]


@dataclass(frozen=True)
class Line(Record):
    """A source line, with the sums over its instructions."""

    source: str
    text: Optional[str]
    hits: int
    cycles: int
    exposed: int
    critical: Optional[int]


@dataclass(frozen=True)
class Barrier(Record):
    """How far apart the waves arrive at a barrier, and how often each was the last."""

    address: int
    source: Optional[str]
    count: int
    mean_spread: int
    last_wave: dict[str, int]


@dataclass(frozen=True)
class Kernel(Record):
    """All figures of one kernel in one capture. Findings, code and lines come with the costliest first."""

    name: str
    full_name: Optional[str]
    dispatches: list[int]
    dispatch_cycles: Optional[int]
    waves: int
    workgroup_cycles: WorkgroupCycles
    traced_waves: int
    traced_cycles: int
    instructions: int
    instructions_with_address: int
    launch: Optional[Launch]
    compiled: Optional[Compiled]
    occupancy: Occupancy
    findings: list[Finding]
    withheld: list[str]
    caveats: list[str]
    wave_time: dict[str, int]
    cycles_without_address: int
    main_pipe: Optional[MainPipe]
    critical_cycles: Optional[int]
    cu_time: Optional[CuTime]
    throughput: Optional[Throughput]
    counters: Counters
    markers: list[Marker]
    states: dict[str, int]
    waits: dict[str, int]
    phases: dict[str, int]
    loops: list[Loop]
    pipes: Pipes
    simds: list[Simd]
    unmodelled: list[str]
    code: list[Instruction]
    lines: list[Line]
    kernel_lines: list[Line]
    barriers: list[Barrier]

    def __repr__(self) -> str:
        return f"<Kernel {self.name!r} with {len(self.findings)} findings>"
