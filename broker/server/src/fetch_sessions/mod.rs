//! Fetch sessions: a consumer names its partitions once, and from then on both sides send only what has changed.

mod interests;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use klamm_wire::ErrorCode;
use parking_lot::Mutex;

pub use interests::{Interests, Place, TopicKey};

/// A session that is younger keeps its place, or two consumers could take one from each other with every request.
const PROTECTED_FOR: Duration = Duration::from_mins(2);
const ABANDONED_AFTER: Duration = Duration::from_mins(2);

/// A consumer that finds no room, or loses its session, goes on with full requests.
pub struct FetchSessions {
    max_count: usize,
    max_bytes: usize,
    cache: Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    sessions: BTreeMap<i32, Session>,
    bytes: usize,
}

struct Session {
    next_epoch: i32,
    uses_topic_ids: bool,
    bytes: usize,
    opened: Instant,
    used: Instant,
    /// `None` while a request is being served.
    interests: Option<Interests>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SessionError {
    NotFound,
    WrongEpoch,
    /// The session names its topics in one way, and the request in the other.
    WrongNaming,
}

impl SessionError {
    pub fn code(self) -> ErrorCode {
        match self {
            SessionError::NotFound => ErrorCode::FETCH_SESSION_ID_NOT_FOUND,
            SessionError::WrongEpoch => ErrorCode::INVALID_FETCH_SESSION_EPOCH,
            SessionError::WrongNaming => ErrorCode::FETCH_SESSION_TOPIC_ID_ERROR,
        }
    }
}

impl FetchSessions {
    pub fn new(max_count: usize, max_bytes: usize) -> FetchSessions {
        FetchSessions { max_count, max_bytes, cache: Mutex::default() }
    }

    /// Returns the new session's id, if there is room. `random` keeps a client from finding another's session under
    /// the id that it had before this node restarted.
    pub fn open(&self, interests: Interests, uses_topic_ids: bool, random: u32, now: Instant) -> Option<i32> {
        let (bytes, mut evicted) = (interests.size(), Vec::new());
        let mut cache = self.cache.lock();
        let is_abandoned = |_: &i32, session: &mut Session| now - session.used > ABANDONED_AFTER;
        evicted.extend(cache.sessions.extract_if(.., is_abandoned).map(|(_, session)| session));
        cache.bytes -= evicted.iter().map(|session| session.bytes).sum::<usize>();
        let has_room = |count, used| count < self.max_count && used + bytes <= self.max_bytes;
        if !has_room(cache.sessions.len(), cache.bytes) {
            // A session saves more the more partitions it has.
            let older = cache.sessions.iter().filter(|(_, session)| now - session.opened > PROTECTED_FOR);
            let (&id, smallest) = older.min_by_key(|(_, session)| session.bytes)?;
            if smallest.bytes >= bytes || !has_room(cache.sessions.len() - 1, cache.bytes - smallest.bytes) {
                return None;
            }
            evicted.extend(cache.remove(id));
        }
        let mut candidates = (0..).map(|attempt| (random.wrapping_add(attempt) & i32::MAX as u32) as i32);
        let id = candidates.find(|id| *id != 0 && !cache.sessions.contains_key(id))?;
        let interests = Some(interests);
        cache.sessions.insert(id, Session { next_epoch: 1, uses_topic_ids, bytes, opened: now, used: now, interests });
        cache.bytes += bytes;
        Some(id)
    }

    /// Lends a session's partitions to one request, which hands them back with [`FetchSessions::suspend`].
    pub fn resume(&self, id: i32, epoch: i32, uses_topic_ids: bool, now: Instant) -> Result<Interests, SessionError> {
        let mut cache = self.cache.lock();
        let session = cache.sessions.get_mut(&id).ok_or(SessionError::NotFound)?;
        if session.next_epoch != epoch {
            return Err(SessionError::WrongEpoch);
        }
        if session.uses_topic_ids != uses_topic_ids {
            return Err(SessionError::WrongNaming);
        }
        let interests = session.interests.take().ok_or(SessionError::WrongEpoch)?;
        (session.next_epoch, session.used) = (epoch.checked_add(1).unwrap_or(1), now);
        Ok(interests)
    }

    /// Ends the session if it has outgrown the cache. Its client learns that from its next request.
    pub fn suspend(&self, id: i32, interests: Interests, now: Instant) {
        let mut cache = self.cache.lock();
        let Cache { sessions, bytes } = &mut *cache;
        let Some(session) = sessions.get_mut(&id).filter(|session| session.interests.is_none()) else { return };
        *bytes = *bytes - session.bytes + interests.size();
        (session.bytes, session.used, session.interests) = (interests.size(), now, Some(interests));
        if *bytes > self.max_bytes {
            cache.remove(id);
        }
    }

    pub fn close(&self, id: i32) {
        let closed = self.cache.lock().remove(id);
        // Only now, since freeing thousands of partitions must not hold up the other consumers.
        drop(closed);
    }

    pub fn count(&self) -> usize {
        self.cache.lock().sessions.len()
    }
}

impl Cache {
    fn remove(&mut self, id: i32) -> Option<Session> {
        self.sessions.remove(&id).inspect(|session| self.bytes -= session.bytes)
    }
}
