//! The caller's messages: a task, and what was said before it.

use crate::document::prompts::Prompt;
use crate::loops::message::{Message, as_text};

#[derive(Debug, Clone)]
pub(super) struct Conversation {
    pub earlier: Vec<Message>,
    /// The last message if that is the user's, or else an empty one.
    pub task: Message,
}

impl Conversation {
    pub fn new(mut earlier: Vec<Message>) -> Self {
        let task = earlier.pop_if(|last| last.role == "user").unwrap_or_else(|| Message::new("user", ""));
        Self { earlier, task }
    }

    /// What a document may draw on beside the task.
    pub fn background(&self) -> String {
        let results = self.earlier.iter().chain([&self.task]).flat_map(Message::tool_results);
        let said = self.earlier.iter().map(|message| message.content.clone());
        said.chain(results).map(|text| text + "\n").collect()
    }

    /// The chat that ends with `prompt`, and the same as one text.
    pub fn continued(&self, Prompt { text, turns }: Prompt) -> (Vec<Message>, String) {
        let (mut turns, mut task) = (turns.into_iter(), self.task.clone());
        task.content = turns.next().unwrap_or_default();
        let roles = ["assistant", "user"].into_iter().cycle();
        let retry = roles.zip(turns).map(|(role, content)| Message::new(role, content));
        (self.earlier.iter().cloned().chain([task]).chain(retry).collect(), as_text(&self.earlier) + &text)
    }
}
