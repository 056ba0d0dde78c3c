//! The caller's messages: a task, and what was said before it.

use crate::document::prompts::Prompt;
use crate::loops::model::Message;

#[derive(Debug, Clone)]
pub(super) struct Conversation {
    pub earlier: Vec<Message>,
    /// The last message, if that is the user's.
    pub task: String,
}

impl Conversation {
    pub fn new(mut earlier: Vec<Message>) -> Self {
        let task = earlier.pop_if(|last| last.role == "user").map(|last| last.content).unwrap_or_default();
        Self { earlier, task }
    }

    /// What a document may draw on beside the task.
    pub fn background(&self) -> String {
        self.earlier.iter().map(|message| format!("{}\n", message.content)).collect()
    }

    /// The chat that ends with `prompt`, and the same as one text.
    pub fn continued(&self, Prompt { text, turns }: Prompt) -> (Vec<Message>, String) {
        let roles = ["user", "assistant"].into_iter().cycle();
        let turns = roles.zip(turns).map(|(role, content)| Message::new(role, content));
        let spoken = self.earlier.iter().map(|Message { role, content }| match role.as_str() {
            "system" | "developer" => format!("{content}\n\n"),
            _ => format!("{role}: {content}\n\n"),
        });
        (self.earlier.iter().cloned().chain(turns).collect(), spoken.chain([text]).collect())
    }
}
