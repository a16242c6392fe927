//! `advertisedPortTemplate`: whole numbers, `{nodeId}`, `+`, `-`, `*` and brackets.

use crate::model::NodeId;

/// Bounds the depth of brackets, and so the stack.
const MAX_LENGTH: usize = 200;

pub(crate) fn port(formula: &str, node: NodeId) -> Result<i32, String> {
    let mut reader = Reader { rest: formula, node };
    let value = (formula.len() <= MAX_LENGTH).then(|| reader.sum()).flatten().filter(|_| reader.rest.trim().is_empty());
    let value =
        value.ok_or_else(|| format!("`{formula}` is no formula of numbers, {{nodeId}}, +, -, * and brackets"))?;
    match u16::try_from(value) {
        Ok(port) if port > 0 => Ok(port.into()),
        _ => Err(format!("`{formula}` is {value} for broker {node}, which is no port")),
    }
}

struct Reader<'a> {
    rest: &'a str,
    node: NodeId,
}

impl Reader<'_> {
    fn sum(&mut self) -> Option<i64> {
        let mut sum = self.product()?;
        loop {
            if self.take("+") {
                sum = sum.checked_add(self.product()?)?;
            } else if self.take("-") {
                sum = sum.checked_sub(self.product()?)?;
            } else {
                return Some(sum);
            }
        }
    }

    fn product(&mut self) -> Option<i64> {
        let mut product = self.factor()?;
        while self.take("*") {
            product = product.checked_mul(self.factor()?)?;
        }
        Some(product)
    }

    fn factor(&mut self) -> Option<i64> {
        if self.take("{nodeId}") {
            return Some(self.node.0.into());
        }
        if self.take("(") {
            return self.sum().filter(|_| self.take(")"));
        }
        let (digits, rest) =
            self.rest.split_at(self.rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(self.rest.len()));
        self.rest = rest;
        digits.parse().ok()
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_bind_before_sums() {
        for (formula, expected) in
            [("8443", 8443), ("9000+{nodeId}", 9007), (" 9000 + {nodeId} * 10 ", 9070), ("({nodeId} - 2 - 1) * 2", 8)]
        {
            assert_eq!(port(formula, NodeId(7)), Ok(expected), "{formula}");
        }
    }

    #[test]
    fn what_gives_no_port_is_refused() {
        let deep = format!("{}1{}", "(".repeat(100_000), ")".repeat(100_000));
        let huge = "9999999999 * 9999999999 * 9999999999";
        for formula in
            ["", "900{nodeId}", "1 +", "(1", "1)", "8 / 2", "{nodePodName}", "0", "65536", "1-2", huge, &deep]
        {
            assert!(port(formula, NodeId(7)).is_err(), "{formula}");
        }
    }
}
