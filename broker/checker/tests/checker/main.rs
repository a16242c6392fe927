mod command;
mod history;
mod relaxing;
mod rules;
mod transactions;
