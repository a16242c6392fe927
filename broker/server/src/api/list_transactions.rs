use std::collections::BTreeSet;

use klamm_auth::Operation::Describe;
use klamm_auth::Resource;
use klamm_coordinator::transactions::{Phase, Transactor};
use klamm_coordinator::{Pattern, PatternError};
use klamm_wire::ErrorCode;
use klamm_wire::messages::list_transactions::{ListTransactionsRequest, ListTransactionsResponse, TransactionState};

use super::Call;

pub async fn handle(call: Call, request: ListTransactionsRequest) -> ListTransactionsResponse {
    let (states, unknown): (BTreeSet<_>, BTreeSet<_>) =
        request.state_filters.iter().map(String::as_str).partition(|name| Phase::NAMES.contains(name));
    match list(&call, &request, &states).await {
        Ok(transaction_states) => {
            let unknown_state_filters = unknown.into_iter().map(str::to_owned).collect();
            ListTransactionsResponse { unknown_state_filters, transaction_states, ..Default::default() }
        }
        Err(error_code) => ListTransactionsResponse { error_code, ..Default::default() },
    }
}

async fn list(
    call: &Call,
    request: &ListTransactionsRequest,
    states: &BTreeSet<&str>,
) -> Result<Vec<TransactionState>, ErrorCode> {
    let (producers, now) = (BTreeSet::from_iter(&request.producer_id_filters), call.node.env.wall_clock());
    let is_wanted = |known: &Transactor| {
        let age = now.0.saturating_sub(known.started.map_or(-1, |at| at.0));
        (request.state_filters.is_empty() || states.contains(known.phase.name()))
            && (producers.is_empty() || producers.contains(&known.producer.id))
            && (request.duration_filter < 0 || age > request.duration_filter)
    };
    let mut found = Vec::new();
    call.node.transactions.coordinators.visit(|shard| {
        found.extend(shard.list().filter(|(_, known)| is_wanted(known)).map(|(id, known)| TransactionState {
            transactional_id: id.to_owned(),
            producer_id: known.producer.id,
            transaction_state: known.phase.name().to_owned(),
        }));
    })?;
    found.retain(|state| call.may(Describe, Resource::TransactionalId(&state.transactional_id)));
    let Some(pattern) = request.transactional_id_pattern.clone().filter(|pattern| !pattern.is_empty()) else {
        return Ok(found);
    };
    // A client's pattern can take long enough to hold up a network thread.
    call.node.compute(move || matching(&pattern, found)).await.map_err(|_| ErrorCode::INVALID_REGULAR_EXPRESSION)
}

fn matching(pattern: &str, states: Vec<TransactionState>) -> Result<Vec<TransactionState>, PatternError> {
    let (mut pattern, mut listed) = (Pattern::new(pattern)?, Vec::new());
    for state in states {
        if pattern.matches(&state.transactional_id)? {
            listed.push(state);
        }
    }
    Ok(listed)
}
