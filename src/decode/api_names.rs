//! What the numbers in RGP markers stand for. DirectX's are not published.

use crate::model::Api;

#[rustfmt::skip]
const VULKAN_EVENTS: [&str; 44] = [
    "Draw", "DrawIndexed", "DrawIndirect", "DrawIndexedIndirect", "DrawIndirectCountAMD", "DrawIndexedIndirectCountAMD",
    "Dispatch", "DispatchIndirect", "CopyBuffer", "CopyImage", "BlitImage", "CopyBufferToImage", "CopyImageToBuffer",
    "UpdateBuffer", "FillBuffer", "ClearColorImage", "ClearDepthStencilImage", "ClearAttachments", "ResolveImage",
    "WaitEvents", "PipelineBarrier", "ResetQueryPool", "CopyQueryPoolResults", "render pass colour clear",
    "render pass depth/stencil clear", "render pass resolve", "driver's own work", "DrawIndirectCount",
    "DrawIndexedIndirectCount", "", "TraceRaysKHR", "TraceRaysIndirectKHR", "BuildAccelerationStructuresKHR",
    "BuildAccelerationStructuresIndirectKHR", "CopyAccelerationStructureKHR", "CopyAccelerationStructureToMemoryKHR",
    "CopyMemoryToAccelerationStructureKHR", "", "", "", "", "DrawMeshTasksEXT", "DrawMeshTasksIndirectCountEXT",
    "DrawMeshTasksIndirectEXT",
];

#[rustfmt::skip]
const VULKAN_CALLS: [&str; 50] = [
    "BindPipeline", "BindDescriptorSets", "BindIndexBuffer", "BindVertexBuffers", "Draw", "DrawIndexed", "DrawIndirect",
    "DrawIndexedIndirect", "DrawIndirectCountAMD", "DrawIndexedIndirectCountAMD", "Dispatch", "DispatchIndirect",
    "CopyBuffer", "CopyImage", "BlitImage", "CopyBufferToImage", "CopyImageToBuffer", "UpdateBuffer", "FillBuffer",
    "ClearColorImage", "ClearDepthStencilImage", "ClearAttachments", "ResolveImage", "WaitEvents", "PipelineBarrier",
    "BeginQuery", "EndQuery", "ResetQueryPool", "WriteTimestamp", "CopyQueryPoolResults", "PushConstants",
    "BeginRenderPass", "NextSubpass", "EndRenderPass", "ExecuteCommands", "SetViewport", "SetScissor", "SetLineWidth",
    "SetDepthBias", "SetBlendConstants", "SetDepthBounds", "SetStencilCompareMask", "SetStencilWriteMask",
    "SetStencilReference", "DrawIndirectCount", "DrawIndexedIndirectCount", "", "DrawMeshTasksEXT",
    "DrawMeshTasksIndirectCountEXT", "DrawMeshTasksIndirectEXT",
];

#[rustfmt::skip]
const COMPUTE_EVENTS: [&str; 9] = [
    "kernel launch", "scheduler", "copy buffer", "copy image to buffer", "copy buffer to image", "fill buffer",
    "copy image", "fill image", "barrier",
];

fn listed(names: &[&'static str], number: u32) -> Option<&'static str> {
    names.get(number as usize).copied().filter(|name| !name.is_empty())
}

/// A draw, dispatch or copy. It lies inside the API call that caused it.
pub(super) fn event(api: Api, number: u32) -> String {
    const SEPARATE_SHADERS: u32 = 1 << 23;
    const INTERNAL: u32 = 26;
    let name = match api {
        Api::Vulkan => listed(&VULKAN_EVENTS, number & !SEPARATE_SHADERS),
        Api::Compute if number == INTERNAL => Some("runtime's own work"),
        Api::Compute => listed(&COMPUTE_EVENTS, number),
        Api::Other => None,
    };
    name.map_or_else(|| format!("API event {number}"), Into::into)
}

pub(super) fn call(api: Api, number: u32) -> String {
    let name = listed(&VULKAN_CALLS, number).filter(|_| api == Api::Vulkan);
    name.map_or_else(|| format!("API call {number}"), |name| format!("vkCmd{name}"))
}

pub(super) fn barrier_reason(reason: u32) -> String {
    match reason {
        1 => "vkCmdPipelineBarrier".into(),
        2 => "render pass dependency".into(),
        3 => "vkCmdWaitEvents".into(),
        u32::MAX => "unknown".into(),
        0x8000_0000.. => format!("added by the driver ({reason:#x})"),
        _ => format!("{reason:#x}"),
    }
}

fn flags(word: u32, first_bit: u32, names: &[&'static str]) -> impl Iterator<Item = &'static str> {
    names.iter().zip(first_bit..).filter(move |(_, bit)| word >> bit & 1 == 1).map(|(&name, _)| name)
}

pub(super) fn barrier_actions(first: u32, second: u32) -> String {
    const WAITS: [&str; 5] = ["drain", "wait for VS", "wait for PS", "wait for CS", "hold prefetch"];
    #[rustfmt::skip]
    const CACHES: [&str; 10] = [
        "wait for copies", "invalidate L0", "invalidate instruction cache", "invalidate scalar cache", "flush L2",
        "invalidate L2", "flush colour", "invalidate colour", "flush depth", "invalidate depth",
    ];
    const LATE: [&str; 2] = ["invalidate GL1", "wait for timestamp"];
    flags(first, 27, &WAITS)
        .chain(flags(second, 0, &CACHES))
        .chain(flags(second, 26, &LATE))
        .collect::<Vec<_>>()
        .join(", ")
}

pub(super) fn layout_operations(operations: u32) -> String {
    #[rustfmt::skip]
    const NAMES: [&str; 8] = [
        "expand depth/stencil", "widen HiZ", "resummarise depth", "decompress DCC", "decompress FMASK",
        "resolve fast clear", "expand multisampled colour", "initialise metadata",
    ];
    flags(operations, 0, &NAMES).collect::<Vec<_>>().join(", ")
}
