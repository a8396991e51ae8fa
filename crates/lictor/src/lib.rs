//! A capability kernel for AI-agent hosts: guarded tower services with rules, approvals, budgets and a journal.
