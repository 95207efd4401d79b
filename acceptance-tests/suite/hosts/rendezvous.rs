//! Shows that requests are under way at the same time, without timing them.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use super::*;

/// Holds the first request to each of several parties until all of them have been asked.
#[derive(Clone, Default)]
pub struct Rendezvous(Arc<(Mutex<Parties>, Condvar)>);

#[derive(Default)]
struct Parties {
    awaited: Vec<&'static str>,
    has_given_up: bool,
}

impl Rendezvous {
    pub fn expect(&self, parties: &[&'static str]) {
        self.0.0.lock().unwrap().awaited = parties.to_vec();
    }

    pub fn arrive(&self, party: &str) {
        let (parties, changed) = &*self.0;
        let mut parties = parties.lock().unwrap();
        parties.awaited.retain(|other| *other != party);
        changed.notify_all();
        let is_waiting = |parties: &mut Parties| !parties.awaited.is_empty();
        let (mut parties, wait) = changed
            .wait_timeout_while(parties, Duration::from_secs(30), is_waiting)
            .unwrap();
        if wait.timed_out() {
            parties.has_given_up = true;
            parties.awaited.clear();
        }
    }

    pub fn all_have_met(&self) -> bool {
        let parties = self.0.0.lock().unwrap();
        parties.awaited.is_empty() && !parties.has_given_up
    }

    pub fn git_host(&self, party: &'static str) -> Server {
        let rendezvous = self.clone();
        Server::new(move |request| {
            rendezvous.arrive(party);
            git_host::answer(request)
        })
    }
}
