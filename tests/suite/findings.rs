//! Kernels that are written by hand to have one fault each, and the findings that they get.

use sqtt2perfetto::analysis::FindingId::{self, *};
use sqtt2perfetto::analysis::{Finding, KernelFigures};
use sqtt2perfetto::{Cycles, Damage, Event, EventKind, FilterInForce};

use crate::support::by_hand::{ADD, LOAD, MFMA, READ, SCALAR_LOAD, Stream, WORD, in_a_row};

/// A loop of 50 passes, in which each of these instructions is held up for so long. No launch is known.
fn in_loop(file: &str, body: &[(&str, u64)]) -> Stream {
    let branch = format!("s_cbranch_scc1 -{}", body.len() + 1);
    let program: Vec<_> = body.iter().map(|&(text, _)| text).chain([branch.as_str(), "s_endpgm"]).collect();
    let pass: Vec<_> = (0..).zip(body.iter().map(|&(_, held_up)| held_up).chain([0])).collect();
    let (life, steps) = in_a_row(0, pass.repeat(50).into_iter().chain([(pass.len() as u64, 0)]));
    Stream::from_file("gfx942", file, &program).wave(0, life, &steps)
}

fn ids(kernel: &KernelFigures) -> Vec<FindingId> {
    kernel.findings.iter().map(|finding| finding.id).collect()
}

fn first(body: &[(&str, u64)]) -> Finding {
    in_loop("kernel.s", body).figures().findings.remove(0)
}

const MEMORY_BOUND: [(&str, u64); 3] = [(LOAD, 0), ("s_waitcnt vmcnt(0)", 484), (MFMA, 0)];

#[test]
fn each_kind_of_exposed_time_has_its_finding() {
    let other = ("v_mov_b32_e32 v9, 0", 0);
    let cases: &[(FindingId, &[(&str, u64)])] = &[
        (MemoryLatency, &MEMORY_BOUND),
        (ScalarMemoryLatency, &[(SCALAR_LOAD, 0), ("s_waitcnt lgkmcnt(0)", 200), (MFMA, 0)]),
        (LdsLatency, &[(READ, 0), ("s_waitcnt lgkmcnt(0)", 200), (MFMA, 0)]),
        (MemoryIssue, &[(LOAD, 200), (MFMA, 0)]),
        (LdsIssue, &[(READ, 200), (MFMA, 0)]),
        (Barrier, &[("s_barrier", 200), (MFMA, 0)]),
        (Dependency, &[(MFMA, 0), (ADD, 200)]),
        (Dependency, &[(MFMA, 0), ("s_nop 15", 200)]),
        (Spills, &[("scratch_load_dword v0, off, s0", 0), ("s_waitcnt vmcnt(0)", 200), (MFMA, 0)]),
        (VectorWork, &[&[(MFMA, 0)], &[other; 20][..], &[("s_barrier", 20)]].concat()),
        (ScalarWork, &[&[(MFMA, 0)], &[("s_mov_b32 s0, 0", 0); 10][..], &[("s_setprio 1", 0); 10][..]].concat()),
        (LdsWork, &[&[(MFMA, 0)], &[(READ, 0); 20][..], &[other; 5][..]].concat()),
        (AtFloor, &[(MFMA, 8), (MFMA, 12)]),
    ];
    for (id, body) in cases {
        let finding = first(body);
        assert_eq!(finding.id, *id, "{finding:?}");
        assert!(
            !finding.evidence.is_empty() && !finding.addresses.is_empty() && !finding.sources.is_empty(),
            "{finding:?}"
        );
    }
}

#[test]
fn a_latency_finding_names_the_load_its_lead_and_its_latency() {
    let finding = first(&MEMORY_BOUND);
    // Of a pass of 500 cycles, the MFMA before hides 4 of the wait's 488.
    assert_eq!(finding.title, "Waits for global memory leave the matrix unit idle for 97 % of the time");
    assert_eq!(
        finding.evidence,
        [
            "The wait at 0x4 blocks on global_load_dword at 0x0 (kernel.s:1) every time. The access is issued 4 cycles earlier, \
          and takes 492 (95th percentile 492)."
        ]
    );
    assert_eq!((finding.ceiling, finding.addresses[0].elf_address, finding.sources[0].line), (Some(0.9678), WORD, 2));
}

#[test]
fn no_ceiling_takes_a_loop_below_its_floors() {
    // Each pass of 100 cycles moves 8 KiB, for which the cache needs 64.
    let loads = [("global_load_dwordx4 v[0:3], v1, s[0:1]", 0); 8];
    let finding = first(&[&loads[..], &[("s_waitcnt vmcnt(0)", 56), (ADD, 0)]].concat());
    assert_eq!((finding.id, finding.ceiling), (MemoryLatency, Some(0.3597)));
    assert!(finding.title.contains("idle for 60 %"), "{finding:?}");
}

#[test]
fn advice_is_in_the_terms_of_the_kernels_language() {
    let advice = |file| in_loop(file, &MEMORY_BOUND).figures().findings.remove(0).advice;
    assert!(advice("gemm.py").ends_with("In Triton: raise num_stages.") && advice("gemm.hip").contains(" In HIP: "));
    assert!(!advice("gemm.s").contains(" In ") && !advice("FlyDSL/gemm.py").contains(" In "));
}

#[test]
fn advice_follows_what_the_cost_consists_of() {
    let beside_matrix = |text| first(&[&[(MFMA, 0)], &[(text, 0); 20][..], &[("s_barrier", 20)]].concat()).advice;
    assert!(beside_matrix("v_add_u32_e32 v9, s0, v8").contains("addresses"));
    assert!(beside_matrix("v_cndmask_b32_e32 v9, v7, v8, vcc").contains("masks"));
    assert!(beside_matrix("v_exp_f32_e32 v9, v8").contains("fast forms, such as exp2"));
    assert!(beside_matrix("ds_bpermute_b32 v9, v7, v8").contains("DPP"));
    assert!(
        first(&[("s_waitcnt vmcnt(0)", 400), (LOAD, 0), (MFMA, 0)])
            .advice
            .starts_with("The load is already one pass ahead")
    );
    assert!(first(&[("ds_write_b32 v0, v1", 0), ("s_waitcnt lgkmcnt(0)", 200), (MFMA, 0)]).advice.starts_with("Write"));
    assert!(first(&[("s_sleep 4", 256), (ADD, 0)]).advice.contains("s_sleep"));
}

#[test]
fn advice_and_evidence_on_the_lds_are_of_the_same_kind_of_access() {
    let wait = |cycles| ("s_waitcnt lgkmcnt(0)", cycles);
    for (access, kind, advice) in
        [("ds_write_b32 v0, v1", "writes", "Write"), ("ds_bpermute_b32 v9, v7, v8", "shuffles", "DPP")]
    {
        // The costliest wait is for a read, but the other two together cost more.
        let finding = first(&[(READ, 0), wait(200), (access, 0), wait(160), (access, 0), wait(140), (MFMA, 0)]);
        let mnemonic = access.split(' ').next().unwrap();
        assert!(finding.title.starts_with(&format!("Waits for the LDS, above all for {kind},")), "{finding:?}");
        assert!(finding.evidence[0].contains(mnemonic) && finding.advice.contains(advice), "{finding:?}");
    }
}

#[test]
fn loads_in_a_part_of_the_loop_without_matrix_work_are_to_be_overlapped() {
    let wide = ("global_load_dwordx4 v[8:11], v1, s[0:1]", 100);
    let apart = first(&[wide, wide, (MFMA, 0), (MFMA, 12), wide, wide]);
    assert!(
        apart.evidence[1].contains("from 0x10 around its end to 0x4,") && apart.advice.starts_with("Overlap"),
        "{apart:?}"
    );
    assert!(first(&[[wide, (MFMA, 0)]; 4].concat()).advice.starts_with("The memory queue is full"));
}

#[test]
fn the_inner_loop_of_a_persistent_kernel_is_judged() {
    let program = [LOAD, MFMA, "s_cbranch_scc1 -2", "s_cbranch_scc1 -4", "s_endpgm"];
    let tile = [vec![(0, 200)], [(1, 8), (2, 0)].repeat(20), vec![(3, 0)]].concat();
    let (life, steps) = in_a_row(0, tile.repeat(4));
    let kernel = Stream::new("gfx942", &program).wave(0, life, &steps).figures();
    assert_eq!((ids(&kernel), kernel.findings[0].addresses[0].elf_address), (vec![AtFloor, MemoryIssue], WORD));
}

#[test]
fn time_outside_the_loop_that_does_the_work_is_a_fixed_cost() {
    let program = [LOAD, "s_waitcnt vmcnt(0)", MFMA, "s_cbranch_scc1 -2", LOAD, "s_endpgm"];
    let passes = [(2, 8), (3, 0)].repeat(25);
    let (life, steps) = in_a_row(200, [(0, 0), (1, 792)].into_iter().chain(passes).chain([(4, 296), (5, 296)]));
    let kernel = Stream::new("gfx942", &program).wave(0, 0..life.end, &steps).figures();
    let ceilings: Vec<_> = kernel.findings.iter().map(|finding| (finding.id, finding.ceiling.unwrap())).collect();
    assert_eq!(ceilings, [(Prologue, 0.4), (Epilogue, 0.296), (StartUp, 0.1)]);
}

/// Three workgroups of one wave run on two CUs, which each have room for one.
fn one_and_a_half_rounds() -> Stream {
    let stream = in_loop("kernel.s", &MEMORY_BOUND).launched(50_008, 64, 8, 40_960);
    stream.wave_on(0, 0, 25_004..50_008, &[]).wave_on(1, 0, 0..25_004, &[])
}

#[test]
fn the_tail_is_a_share_of_the_dispatch_that_the_other_ceilings_leave_out() {
    let kernel = one_and_a_half_rounds().figures();
    let ceilings: Vec<_> = kernel.findings.iter().take(2).map(|finding| (finding.id, finding.ceiling)).collect();
    assert_eq!(ceilings, [(MemoryLatency, Some(0.7258)), (Tail, Some(0.25))]);
    assert!(
        kernel.findings[1].evidence[0].contains("3 workgroups on 2 CUs, which hold 2 at a time. That is 1.50 rounds")
    );
}

#[test]
fn a_part_of_a_dispatch_says_nothing_about_its_launch() {
    let mut filtered = one_and_a_half_rounds();
    filtered.capture.filters.push(FilterInForce::Slot(vec![0]));
    let mut damaged = one_and_a_half_rounds();
    damaged.events.push(Event::new(Cycles(9), EventKind::Damage(Damage::TokensLost)));
    for (stream, reason) in [(filtered, "A filter"), (damaged, "The capture is damaged")] {
        let kernel = stream.figures();
        assert!(!ids(&kernel).contains(&Tail) && kernel.caveats[0].starts_with(reason), "{:?}", kernel.caveats);
    }
}

#[test]
fn too_few_workgroups_and_too_little_room_for_them_are_told_apart() {
    let launched = |lds_bytes, waves| {
        let mut stream = in_loop("kernel.s", &MEMORY_BOUND).launched(25_004, 256, 8, lds_bytes);
        for wave in 1..waves {
            stream = stream.wave_on(0, 1 + wave % 3, 100 * u64::from(wave)..100 * u64::from(wave) + 50, &[]);
        }
        ids(&stream.figures())
    };
    assert_eq!([launched(0, 4), launched(40_960, 40)], [[MemoryLatency, SmallGrid], [MemoryLatency, Occupancy]]);
}

#[test]
fn near_the_peak_of_memory_bandwidth_replaces_the_latency_that_it_explains() {
    let with_peak = |gb_per_s| {
        let mut stream =
            in_loop("kernel.s", &[(LOAD, 0), ("s_waitcnt vmcnt(0)", 484), (ADD, 0)]).launched(25_004, 64, 8, 0);
        (stream.capture.gpu.shader_engines, stream.capture.gpu.memory_gb_per_s) = (Some(1000), Some(gb_per_s));
        let kernel = stream.figures();
        let blames_caches = kernel.caveats.iter().any(|caveat| caveat.contains("caches serve"));
        (ids(&kernel)[0], ids(&kernel).contains(&MemoryLatency), blames_caches)
    };
    // The kernel streams 512 GB/s. Far above the peak, that must come from a cache.
    assert_eq!(
        [640, 1000, 100].map(with_peak),
        [(Bandwidth, false, false), (MemoryLatency, true, false), (MemoryLatency, true, true)]
    );
}

#[test]
fn without_code_only_findings_that_need_none_are_given() {
    let body = [(LOAD, 0), ("s_waitcnt vmcnt(0)", 100), ("s_barrier", 100), (ADD, 100)];
    assert_eq!(ids(&in_loop("kernel.s", &body).figures()), [MemoryLatency, Barrier, Dependency]);
    let kernel = in_loop("kernel.s", &body).without_code().figures();
    assert_eq!(ids(&kernel), [MemoryLatency]);
    assert!(kernel.caveats[0].starts_with("No record has an address") && kernel.findings[0].addresses.is_empty());
}

#[test]
fn waves_that_pass_over_all_the_work_get_one_finding_that_says_so() {
    let with_body = |body: &[&str], run: &[u64]| {
        let branch = format!("s_cbranch_scc1 {}", body.len());
        let program = [&[SCALAR_LOAD, "s_waitcnt lgkmcnt(0)", &branch], body, &["s_endpgm"]].concat();
        let rest = run.iter().copied().chain([program.len() as u64 - 1]).map(|number| (number, 0));
        let (life, steps) = in_a_row(0, [(0, 0), (1, 2000), (2, 0)].into_iter().chain(rest));
        Stream::new("gfx942", &program).wave(0, life, &steps).figures()
    };
    let work = [&[ADD; 9][..], &["global_store_dword v1, v0, s[0:1]"]].concat();
    let kernel = with_body(&work, &[]);
    assert_eq!((ids(&kernel), kernel.findings[0].addresses[0].elf_address), (vec![NoWork], 2 * WORD));
    assert!(kernel.findings[0].title.contains("reach 4 of the kernel's 14 instructions"));

    // These store something, have nothing to store, or pass over little.
    for kernel in [with_body(&work, &[12]), with_body(&[ADD; 10], &[]), with_body(&work[8..], &[])] {
        assert_eq!(ids(&kernel), [ScalarMemoryLatency]);
    }
}

#[test]
fn traced_waves_that_are_unlike_the_others_get_a_caveat() {
    let caveats = |life| in_loop("kernel.s", &MEMORY_BOUND).wave_on(1, 0, 0..life, &[]).figures().caveats.join(" ");
    assert!(caveats(100_000).contains("lives for 25,004 cycles and the average of all for 62,502"));
    assert!(!caveats(50_000).contains("lives for"));
}

#[test]
fn nothing_is_concluded_from_a_handful_of_cycles() {
    let kernel =
        Stream::new("gfx942", &[LOAD, "s_waitcnt vmcnt(0)"]).wave(0, 0..900, &[(0, 0, 0), (1, 4, 896)]).figures();
    assert!(kernel.findings.is_empty() && kernel.caveats[0].contains("too little to judge"));
}
