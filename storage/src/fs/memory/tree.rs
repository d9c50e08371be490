//! The files and folders of the in-memory disk, with what is synced kept apart from what is not.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::io::{self, ErrorKind};
use std::path::{Component, Path};
use std::sync::Arc;

use super::file::FileNode;

pub(super) type NodeId = usize;

/// Names that change together or not at all. `None` removes a name.
type Relink = Vec<(String, Option<NodeId>)>;

pub(super) type Names = BTreeMap<String, NodeId>;

/// What a power loss does to one change that is not synced.
#[derive(Clone, Copy)]
pub(super) enum Fate {
    Lost,
    Kept,
    /// By this seed. A change of names is never torn: the seed keeps it or loses it.
    Torn(u64),
}

#[derive(Clone, Default)]
pub(super) struct FolderNode {
    pub names: Names,
    synced: Names,
    unsynced: Vec<Relink>,
}

impl FolderNode {
    fn relink(&mut self, relink: Relink) {
        apply(&mut self.names, &relink);
        self.unsynced.push(relink);
    }

    fn sync(&mut self) {
        self.synced.clone_from(&self.names);
        self.unsynced.clear();
    }
}

#[derive(Clone)]
pub(super) enum Node {
    File(FileNode),
    Folder(FolderNode),
}

impl Node {
    fn unsynced_changes(&self) -> usize {
        match self {
            Self::File(file) => usize::from(!file.is_synced()),
            Self::Folder(folder) => folder.unsynced.len(),
        }
    }
}

/// Node 0 is the root, where relative paths start too. Copies share the nodes that neither changes.
#[derive(Clone)]
pub(super) struct Tree(Vec<Arc<Node>>);

impl Default for Tree {
    fn default() -> Self {
        Self(vec![Arc::new(Node::Folder(FolderNode::default()))])
    }
}

impl Tree {
    pub fn find(&self, path: &Path) -> io::Result<NodeId> {
        path.components().try_fold(0, |node, component| match component {
            Component::Normal(name) => {
                let child = self.names(node)?.get(name.to_str().ok_or(ErrorKind::InvalidInput)?);
                child.copied().ok_or(ErrorKind::NotFound.into())
            }
            Component::ParentDir => Err(ErrorKind::Unsupported.into()),
            _ => Ok(node),
        })
    }

    pub fn node(&self, node: NodeId) -> &Node {
        &self.0[node]
    }

    pub fn names(&self, node: NodeId) -> io::Result<&Names> {
        match self.node(node) {
            Node::Folder(folder) => Ok(&folder.names),
            Node::File(_) => Err(ErrorKind::NotADirectory.into()),
        }
    }

    pub fn file(&self, node: NodeId) -> io::Result<&FileNode> {
        match self.node(node) {
            Node::File(file) => Ok(file),
            Node::Folder(_) => Err(ErrorKind::IsADirectory.into()),
        }
    }

    pub fn file_mut(&mut self, node: NodeId) -> io::Result<&mut FileNode> {
        match Arc::make_mut(&mut self.0[node]) {
            Node::File(file) => Ok(file),
            Node::Folder(_) => Err(ErrorKind::IsADirectory.into()),
        }
    }

    pub fn folder_mut(&mut self, node: NodeId) -> io::Result<&mut FolderNode> {
        match Arc::make_mut(&mut self.0[node]) {
            Node::Folder(folder) => Ok(folder),
            Node::File(_) => Err(ErrorKind::NotADirectory.into()),
        }
    }

    /// Adds a node that has no name yet.
    pub fn push(&mut self, node: Node) -> NodeId {
        self.0.push(Arc::new(node));
        self.0.len() - 1
    }

    pub fn add(&mut self, path: &Path, node: Node) -> io::Result<NodeId> {
        if self.find(path).is_ok() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        self.relink(&[(path, Some(self.0.len()))])?;
        Ok(self.push(node))
    }

    pub fn find_or_add_file(&mut self, path: &Path) -> io::Result<NodeId> {
        self.find(path).or_else(|_| self.add(path, Node::File(FileNode::default())))
    }

    /// Changes names of one folder in a single step.
    pub fn relink(&mut self, changes: &[(&Path, Option<NodeId>)]) -> io::Result<()> {
        let parent = changes[0].0.parent().ok_or(ErrorKind::InvalidInput)?;
        let mut relink = Relink::new();
        for (path, node) in changes {
            let name = path.file_name().filter(|_| path.parent() == Some(parent));
            relink.push((name.ok_or(ErrorKind::InvalidInput)?.to_string_lossy().into(), *node));
        }
        self.folder_mut(self.find(parent)?).map(|folder| folder.relink(relink))
    }

    pub fn sync(&mut self, node: NodeId) {
        match Arc::make_mut(&mut self.0[node]) {
            Node::File(file) => file.sync(),
            Node::Folder(folder) => folder.sync(),
        }
    }

    pub fn release_locks(&mut self) {
        for node in &mut self.0 {
            if matches!(&**node, Node::File(file) if file.lock.is_some() || !file.pins.is_empty())
                && let Node::File(file) = Arc::make_mut(node)
            {
                (file.lock, file.pins) = (None, Vec::new());
            }
        }
    }

    /// Each file's contents are one change, and so is each step of a folder's names.
    pub fn unsynced_changes(&self) -> usize {
        self.0.iter().map(|node| node.unsynced_changes()).sum()
    }

    /// Keeps what is synced, and asks `fate` about each other change, by its index.
    pub fn lose_power(&mut self, fate: impl Fn(usize) -> Fate) {
        let mut fates = (0..).map(fate);
        for node in self.0.iter_mut().filter(|node| node.unsynced_changes() > 0) {
            match Arc::make_mut(node) {
                Node::File(file) => file.restart(match fates.next() {
                    Some(Fate::Kept) => file.contents().clone(),
                    Some(Fate::Torn(seed)) => file.torn(seed),
                    _ => file.synced(),
                }),
                Node::Folder(folder) => {
                    folder.names.clone_from(&folder.synced);
                    for (relink, fate) in folder.unsynced.iter().zip(&mut fates) {
                        if matches!(fate, Fate::Kept | Fate::Torn(..=0x7fff_ffff_ffff_ffff)) {
                            apply(&mut folder.names, relink);
                        }
                    }
                    folder.sync();
                }
            }
        }
    }

    /// Of the names and contents below a node, but for the insides of folders named `ignored`.
    pub fn hash(&self, node: NodeId, ignored: &str) -> u64 {
        let hasher = foldhash::quality::FixedState::default();
        match self.node(node) {
            Node::File(file) => file.hash(),
            Node::Folder(folder) => folder.names.iter().fold(0, |hash, (name, &child)| {
                hasher.hash_one((hash, name, (name != ignored).then(|| self.hash(child, ignored))))
            }),
        }
    }
}

fn apply(names: &mut Names, relink: &Relink) {
    for (name, node) in relink {
        match node {
            Some(node) => names.insert(name.clone(), *node),
            None => names.remove(name),
        };
    }
}
