//! The batching writer. It wakes for a job, or when a waiting run falls due.

use std::time::Duration;

use hookwright_model::{Code, Error, Result};
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, sleep_until, timeout_at},
};

use crate::{Append, Appended, Finish, OutputUpdate, Store, Tx, refusals::Refusal, sqlite::Thread};

pub const QUEUE: usize = 8192;
const BATCH: usize = 512;
/// How long the end of an attempt may wait for others to share its commit.
const GATHERING: Duration = Duration::from_millis(2);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(500);

pub enum Job {
    Append(Append, oneshot::Sender<Result<Appended>>),
    Finish(Finish, oneshot::Sender<Result<()>>),
    Output(OutputUpdate, oneshot::Sender<Result<()>>),
    Refusal(Refusal, oneshot::Sender<Result<()>>),
    /// Look for runs to claim.
    Look,
}

impl Store {
    /// Stores events and queues their runs. Refuses at once when the writer is far behind.
    pub async fn append(&self, append: Append) -> Result<Appended> {
        let (reply, answer) = oneshot::channel();
        self.0.jobs.try_send(Job::Append(append, reply)).map_err(|error| match error {
            mpsc::error::TrySendError::Full(_) => {
                Error::new(Code::Overloaded, format!("{QUEUE} writes are waiting for the database; try again"))
            }
            mpsc::error::TrySendError::Closed(_) => stopping(),
        })?;
        answer.await.map_err(|_| stopping())?
    }

    /// Ends an attempt. A result that comes too late changes nothing.
    pub async fn finish(&self, finish: Finish) -> Result<()> {
        self.submit(|reply| Job::Finish(finish, reply)).await
    }

    pub async fn write_output(&self, update: OutputUpdate) -> Result<()> {
        self.submit(|reply| Job::Output(update, reply)).await
    }

    pub(crate) async fn submit(&self, job: impl FnOnce(oneshot::Sender<Result<()>>) -> Job) -> Result<()> {
        let (reply, answer) = oneshot::channel();
        self.0.jobs.send(job(reply)).await.map_err(|_| stopping())?;
        answer.await.map_err(|_| stopping())?
    }

    pub(crate) fn wake_writer(&self) {
        self.0.held.lock().look = true;
        // A full queue wakes it anyway.
        let _ = self.0.jobs.try_send(Job::Look);
    }
}

fn stopping() -> Error {
    Error::new(Code::Unavailable, "the server is stopping; try again")
}

/// SQLite's calls block.
pub fn run_on_own_thread(store: Store, inbox: mpsc::Receiver<Job>) -> std::io::Result<()> {
    let work = move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
        runtime.expect("a runtime with no I/O needs nothing of the system").block_on(run(store, inbox));
    };
    std::thread::Builder::new().name("writer".into()).spawn(work).map(drop)
}

pub async fn run(store: Store, mut inbox: mpsc::Receiver<Job>) {
    let mut jobs = Vec::new();
    let mut due = None;
    loop {
        tokio::select! {
            biased;
            () = store.0.closed.cancelled() => return,
            _ = inbox.recv_many(&mut jobs, BATCH) => {}
            () = async { sleep_until(due.unwrap_or_else(Instant::now)).await }, if due.is_some() => {}
        }
        gather(&store, &mut inbox, &mut jobs).await;
        let mut batch = Batch::default();
        jobs.drain(..).for_each(|job| batch.add(job));
        match batch.commit(&store, &mut due).await {
            Ok(answers) => batch.answer(Ok(answers)),
            // One bad row fails its own request, not its neighbours'.
            Err(error) if error.code == Code::Internal && batch.len() > 1 => {
                for job in batch.into_jobs() {
                    let mut alone = Batch::default();
                    alone.add(job);
                    let answers = alone.commit(&store, &mut due).await;
                    alone.answer(answers);
                }
            }
            Err(error) => batch.answer(Err(error)),
        }
        if let Err(error) = store.file_keys_if_due().await {
            tracing::error!(%error, "cannot file the keys of new events");
        }
    }
}

/// While most of a hook's attempts are still under way, the few that have ended can wait for company.
/// Any other job goes at once.
async fn gather(store: &Store, inbox: &mut mpsc::Receiver<Job>, jobs: &mut Vec<Job>) {
    let Some(Job::Finish(first, _)) = jobs.first() else { return };
    let enough = store.0.held.lock().of_same_hook((first.output.run, first.output.attempt)) / 2;
    let deadline = Instant::now() + GATHERING;
    let can_wait = |jobs: &[Job]| jobs.len() < enough && jobs.iter().all(|job| matches!(job, Job::Finish(..)));
    while can_wait(jobs) && timeout_at(deadline, inbox.recv_many(jobs, BATCH)).await.is_ok_and(|count| count > 0) {}
}

#[derive(Default)]
struct Batch {
    appends: Vec<(Append, oneshot::Sender<Result<Appended>>)>,
    finishes: Vec<(Finish, oneshot::Sender<Result<()>>)>,
    outputs: Vec<(OutputUpdate, oneshot::Sender<Result<()>>)>,
    refusals: Vec<(Refusal, oneshot::Sender<Result<()>>)>,
}

impl Batch {
    fn add(&mut self, job: Job) {
        match job {
            Job::Append(append, reply) => self.appends.push((append, reply)),
            Job::Finish(finish, reply) => self.finishes.push((finish, reply)),
            Job::Output(update, reply) => self.outputs.push((update, reply)),
            Job::Refusal(refusal, reply) => self.refusals.push((refusal, reply)),
            Job::Look => {}
        }
    }

    fn len(&self) -> usize {
        self.appends.len() + self.finishes.len() + self.outputs.len() + self.refusals.len()
    }

    fn into_jobs(self) -> impl Iterator<Item = Job> {
        (self.appends.into_iter().map(|(append, reply)| Job::Append(append, reply)))
            .chain(self.outputs.into_iter().map(|(update, reply)| Job::Output(update, reply)))
            .chain(self.finishes.into_iter().map(|(finish, reply)| Job::Finish(finish, reply)))
            .chain(self.refusals.into_iter().map(|(refusal, reply)| Job::Refusal(refusal, reply)))
    }

    /// Gives an answer for each append, and moves `due` to when a waiting run next needs a look.
    async fn commit(&self, store: &Store, due: &mut Option<Instant>) -> Result<Vec<Result<Appended>>> {
        let asked = std::mem::take(&mut store.0.held.lock().look) || due.is_some_and(|due| due <= Instant::now());
        let attempt = async {
            let mut tx = store.begin_on(Thread::Own).await?;
            let answers = self.apply(&mut tx).await?;
            if asked || !self.finishes.is_empty() || tx.runs.touches_lanes() {
                *due = tx.claim().await?.map(|wait| Instant::now() + wait);
            }
            tx.commit_in_place().await.map(|()| answers)
        };
        attempt.await.inspect_err(|error| {
            tracing::error!(%error, "a write failed");
            *due = Some(Instant::now() + PAUSE_AFTER_FAILURE);
        })
    }

    async fn apply(&self, tx: &mut Tx) -> Result<Vec<Result<Appended>>> {
        let finishes: Vec<&Finish> = self.finishes.iter().map(|(finish, _)| finish).collect();
        let outputs = self.outputs.iter().map(|(update, _)| update);
        tx.write_outputs(outputs.chain(finishes.iter().map(|finish| &finish.output)).collect()).await?;
        let raised = tx.finish(&finishes).await?;
        let appends: Vec<&Append> = self.appends.iter().map(|(append, _)| append).chain(raised).collect();
        let answers = tx.append(&appends).await?;
        tx.count_refusals(self.refusals.iter().map(|(refusal, _)| refusal).collect()).await?;
        Ok(answers)
    }

    fn answer(self, answers: Result<Vec<Result<Appended>>>) {
        let outcome = answers.as_ref().map(drop).map_err(Clone::clone);
        let answers = answers.unwrap_or_else(|error| self.appends.iter().map(|_| Err(error.clone())).collect());
        // A sender that has gone needs no answer.
        for ((_, reply), answer) in self.appends.into_iter().zip(answers) {
            let _ = reply.send(answer);
        }
        let others = self.finishes.into_iter().map(|job| job.1).chain(self.outputs.into_iter().map(|job| job.1));
        for reply in others.chain(self.refusals.into_iter().map(|job| job.1)) {
            let _ = reply.send(outcome.clone());
        }
    }
}
