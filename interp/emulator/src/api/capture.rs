//! Beginning, ending and asking about captures.

use super::graphs::links;
use super::{offer, put};
use crate::Cpu;
use crate::access::Pointer;
use crate::capture::THREAD_MODE;
use crate::status::{Result, Status, require, valid};
use crate::streams::Captured;

/// `cudaStreamCaptureStatus`.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
enum CaptureStatus {
    None,
    Active,
    Invalidated,
}

/// Where `cudaStreamGetCaptureInfo` is to put each thing.
struct Answers {
    status: Pointer,
    id: Pointer,
    graph: Pointer,
    tips: Pointer,
    data: Pointer,
    count: Pointer,
}

impl Cpu {
    fn capture_status(&self, stream: usize) -> Result<CaptureStatus> {
        let objects = &mut *self.objects();
        require(
            objects.capture_blocking(stream).is_none(),
            Status::StreamCaptureImplicit,
        )?;
        Ok(match objects.is_captured(stream)? {
            true if objects.captured(stream).is_ok() => CaptureStatus::Active,
            true => CaptureStatus::Invalidated,
            false => CaptureStatus::None,
        })
    }

    fn describe_capture(&self, stream: usize, answers: Answers) -> Result {
        let status = self.capture_status(stream)?;
        put(answers.status, status)?;
        if status != CaptureStatus::Active {
            return Ok(());
        }
        let objects = &mut *self.objects();
        let Captured { graph, tips } = objects.captured(stream)?.clone();
        offer(answers.id, objects.captures[&graph].id).and(offer(answers.graph, graph))?;
        let shown = &mut objects.streams.stream(stream)?.shown_tips;
        *shown = tips.iter().map(|tip| (tip.node, tip.data)).unzip();
        offer(answers.tips, shown.0.as_ptr()).and(offer(answers.data, shown.1.as_ptr()))?;
        offer(answers.count, tips.len())
    }

    /// The flag says that they replace the old ones.
    fn update_tips(
        &self,
        stream: usize,
        nodes: Pointer,
        data: Pointer,
        count: usize,
        flags: u32,
    ) -> Result {
        valid(flags <= 1)?;
        let (objects, tips) = (&mut *self.objects(), links(nodes, data, count)?);
        let graph = objects.captured(stream)?.graph;
        objects.graphs.check_links(graph, &tips)?;
        let own = objects.captured(stream)?;
        if flags == 1 {
            own.tips.clear();
        }
        own.add_tips(tips);
        Ok(())
    }
}

functions! {
    table, with_context, cpu;

    [cudaStreamBeginCapture] (stream, mode: u32) => cpu.objects().begin_capture(stream, mode, None);
    [cudaStreamBeginCaptureToGraph] (stream, graph, nodes: Pointer, data: Pointer, count, mode: u32)
        => cpu.objects().begin_capture(stream, mode, Some(Captured { graph, tips: links(nodes, data, count)? }));
    [cudaStreamEndCapture] (stream, result: Pointer) => {
        let graph = cpu.objects().end_capture(stream);
        offer(result, graph.unwrap_or(0)).and(graph.map(drop))
    };
    [cudaStreamIsCapturing] (stream, result: Pointer) => put(result, cpu.capture_status(stream)?);
    [cudaStreamGetCaptureInfo] (stream, status: Pointer, id: Pointer, graph: Pointer, tips: Pointer, data: Pointer, count: Pointer)
        => cpu.describe_capture(stream, Answers { status, id, graph, tips, data, count });
    [cudaStreamGetCaptureInfo_v1] (stream, status: Pointer, id: Pointer, graph: Pointer, tips: Pointer, count: Pointer)
        => cpu.describe_capture(stream, Answers { status, id, graph, tips, data: Pointer::NULL, count });
    [cudaStreamUpdateCaptureDependencies] (stream, nodes: Pointer, data: Pointer, count, flags: u32) => cpu.update_tips(stream, nodes, data, count, flags);
    [cudaStreamUpdateCaptureDependencies_v1] (stream, nodes: Pointer, count, flags: u32) => cpu.update_tips(stream, nodes, Pointer::NULL, count, flags);
    [cudaThreadExchangeStreamCaptureMode] (mode: Pointer) => {
        let new: u32 = mode.read()?;
        put(mode, THREAD_MODE.replace(new))
    };
}
